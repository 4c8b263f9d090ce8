const circle = (x: number, y: number, r: number) =>
  `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

/** Strokes on a grid of 16. */
export const ICONS = {
  sources: "M2 4.5a1 1 0 0 1 1-1h3l1.5 1.5H13a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1z",
  search: `${circle(7, 7, 4.5)}M10.5 10.5 14 14`,
  runs: `${circle(8, 8, 6)}M8 4.5V8l2.5 1.5`,
  failures: "M8 2.2 14.3 13.3H1.7zM8 6.5v3M8 11.3v.1",
  sparql: "M5.5 4.5 2 8l3.5 3.5M10.5 4.5 14 8l-3.5 3.5",
  play: "M5 3.2v9.6L12.5 8z",
  retry: "M13.2 9A5.3 5.3 0 1 1 12 4.5l1.2 1.3M13.5 2.5V6H10",
  download: "M8 2.5v8M4.8 7.5 8 10.7l3.2-3.2M3 13.5h10",
  check: "M3 8.5 6.5 12 13 4.5",
  history: "M2.6 9A5.5 5.5 0 1 0 4 4.2L2.6 5.8M2.3 2.7V6h3.3M8 5v3.2l2.2 1.3",
  theme: `${circle(8, 8, 5.5)}M8 2.5v11M9.2 3v10M10.4 3.5v9M11.6 4.2v7.6M12.6 6v4`,
  lock: "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5",
  external: "M9.5 2.5h4v4M13.5 2.5 7.5 8.5M11.5 9.5v4h-9v-9h4",
  person: `${circle(8, 5.2, 2.7)}M2.8 14a5.2 4.2 0 0 1 10.4 0`,
  organization: "M3.5 13.5v-11h6v11M9.5 6.5h3v7M2 13.5h12M6 5.5h1M6 8h1M6 10.5h1",
  place: `M8 14.2C5 11.2 3.5 8.8 3.5 6.5a4.5 4.5 0 0 1 9 0c0 2.3-1.5 4.7-4.5 7.7z${circle(8, 6.5, 1.4)}`,
  file: "M3.5 2h5.5l3.5 3.5V14h-9zM9 2v3.5h3.5",
  passage: "M3 4h10M3 8h10M3 12h6",
  paths: `${circle(3.5, 12.5, 1.7)}${circle(12.5, 3.5, 1.7)}M5.2 12.5H9a2.25 2.25 0 0 0 0-4.5H7a2.25 2.25 0 0 1 0-4.5h3.8`,
  thing: `M8 2l5.2 3v6L8 14l-5.2-3V5z${circle(8, 8, 1)}`,
};

export type IconName = keyof typeof ICONS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
    <path d={ICONS[name]} />
  </svg>
);
