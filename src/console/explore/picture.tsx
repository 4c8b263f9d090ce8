// A resource among its neighbours. The boxes are HTML, so that they are ordinary links with ordinary text.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { shortened } from "../format.js";
import type { Neighbour } from "../graph/neighbours.js";
import type { Thing } from "../graph/things.js";
import { resourceHref } from "../route.js";
import { Icon } from "../parts/icon.js";

const [ROW, BOX] = [42, 32];

interface Spot {
  x: number;
  y: number;
  width: number;
}

/** `edge` runs from the centre to the neighbour, which it meets at `tip`, going in the direction `side`. */
interface Placed extends Spot {
  edge: string;
  tip: number;
  side: 1 | -1;
}

/** Half of the neighbours on each side. */
function sideBySide(count: number, total: number) {
  const width = Math.min(230, total * 0.21);
  const rows = Math.ceil(count / 2);
  const height = Math.max(rows, 2) * ROW;
  const centre = { x: (total - width) / 2, y: height / 2, width };
  const spots = Array.from({ length: count }, (_, index): Placed => {
    const side = index < rows ? -1 : 1;
    const [row, of] = side < 0 ? [index, rows] : [index - rows, count - rows];
    const y = centre.y + (row - (of - 1) / 2) * ROW;
    const [from, tip] = [(total + side * width) / 2, side < 0 ? width : total - width];
    const level = from + (tip - from) * 0.45;
    const middle = (from + level) / 2;
    const edge = `M${from} ${centre.y}C${middle} ${centre.y} ${middle} ${y} ${level} ${y}H${tip}`;
    return { x: side < 0 ? 0 : tip, y, width, edge, tip, side };
  });
  return { centre, spots, height };
}

/** For a narrow window. */
function stacked(count: number, total: number) {
  const tip = Math.min(170, total * 0.42);
  const spots = Array.from({ length: count }, (_, index): Placed => {
    const y = (index + 1.7) * ROW;
    return { x: tip, y, width: total - tip, edge: `M12 ${ROW / 2}V${y - 8}q0 8 8 8H${tip}`, tip, side: 1 };
  });
  return { centre: { x: 0, y: ROW / 2, width: Math.min(total, 260) }, spots, height: (count + 1.2) * ROW };
}

const at = ({ x, y, width }: Spot) => ({
  left: `${x}px`,
  top: `${y - BOX / 2}px`,
  width: `${width}px`,
  height: `${BOX}px`,
});

export function Picture({ thing, neighbours }: { thing: Thing; neighbours: Neighbour[] }) {
  const frame = useRef<HTMLDivElement>(null);
  const [total, setTotal] = useState(0);
  useLayoutEffect(() => {
    const measure = () => setTotal(frame.current?.clientWidth ?? 0);
    const observer = new ResizeObserver(measure);
    observer.observe(frame.current!);
    measure();
    return () => observer.disconnect();
  }, []);

  const { centre, spots, height } = (total < 720 ? stacked : sideBySide)(neighbours.length, total);
  const placed = neighbours.map((neighbour, index) => ({ ...neighbour, spot: spots[index]! }));
  return (
    <div class="picture" ref={frame} style={{ height: `${height}px` }}>
      <svg width={total} height={height} aria-hidden="true">
        {placed.map(({ spot: { edge, tip, y, side }, incoming, links, thing }) => (
          <g data-look={thing.look}>
            <path class="edge" d={edge} />
            <path
              class="arrow"
              d={
                incoming
                  ? `M${tip - side * 5} ${y - 4}v8l${-side * 8} -4z`
                  : `M${tip - side * 9} ${y - 4}v8l${side * 8} -4z`
              }
            />
            <text x={tip - side * 18} y={y - 5} text-anchor={side < 0 ? "start" : "end"}>
              {shortened(links.join(", "), total < 1000 ? 17 : 26)}
            </text>
          </g>
        ))}
      </svg>
      <div class="chip centre" data-look={thing.look} style={at(centre)}>
        <Icon name={thing.look} />
        <bdi>{thing.name}</bdi>
      </div>
      {placed.map(({ thing: other, links, incoming, spot }) => {
        const [subject, object] = incoming ? [other, thing] : [thing, other];
        return (
          <a
            class="chip"
            data-look={other.look}
            style={at(spot)}
            href={resourceHref(other.iri)}
            title={`${subject.name} ${links.join(", ")} ${object.name}`}
          >
            <Icon name={other.look} />
            <bdi>{other.name}</bdi>
          </a>
        );
      })}
    </div>
  );
}
