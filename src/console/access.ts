// What this tab's token allows. The daemon enforces it; the console only avoids offering what would be refused.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Access } from "./api.js";

export type Permission = Access["can"][number];

/** Undefined until the daemon has said. */
export const Allowed = createContext<Access | undefined>(undefined);

export const useMay = (permission?: Permission): boolean => {
  const can = useContext(Allowed)?.can;
  return !permission || !can || can.includes(permission);
};
