// Lists whose parameter `after` is simply how many entries come before the page.
import { number } from "../format.js";
import { param } from "../route.js";

export const startOfPage = (name = "after") => Number(/^\d{1,9}$/.exec(param(name) ?? "") ?? 0);

/** Such as "51 to 100 of 1,200", or only the total if the page has them all. */
export const extentOf = (start: number, shown: number, total: number) =>
  shown === total || shown === 0
    ? `${number(total)} in all`
    : `${number(start + 1)} to ${number(start + shown)} of ${number(total)}`;
