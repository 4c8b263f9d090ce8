import type { EntitiesValue } from "../../entities/value.js";
import { findByBuiltInPatterns } from "../by-patterns.js";
import type { Finding } from "../findings.js";

export function findByLearning(value: EntitiesValue): Finding[] {
  return findByBuiltInPatterns(value);
}
