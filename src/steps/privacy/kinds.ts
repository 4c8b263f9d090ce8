import type { Span } from "../entities/span.js";

export const KINDS = [
  "person",
  "email",
  "phone",
  "address",
  "card_number",
  "iban",
  "id_number",
  "ip_address",
  "url",
  "organization",
  "place",
  "date",
  "age",
  "other_name",
] as const;

export type Kind = (typeof KINDS)[number];

export interface Finding extends Span {
  /** One of the kinds, or the label of a user's pattern. */
  kind: string;
}
