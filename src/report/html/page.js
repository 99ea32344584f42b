"use strict";

// A click on a heading sorts by its column: numbers from the greatest, text from the first.
function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator(undefined, { numeric: true });
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const before = heading.getAttribute("aria-sort");
    const descending = before ? before === "ascending" : heading.classList.contains("number");
    headings.forEach(other => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const keyed = [...table.tBodies[0].rows].map(row => {
      const cell = row.cells[column];
      return { row, number: Number(cell.dataset.sort ?? Infinity), text: cell.textContent };
    });
    const compare = (a, b) => a.number - b.number || collator.compare(a.text, b.text);
    keyed.sort(descending ? (a, b) => compare(b, a) : compare);
    table.tBodies[0].replaceChildren(...keyed.map(entry => entry.row));
  }));
}

function makeZoomable(flame) {
  const frames = [...flame.children];
  frames.forEach(chosen => chosen.addEventListener("click", () => {
    const scale = 100 / chosen.dataset.width;
    for (const frame of frames) {
      const start = (frame.dataset.left - chosen.dataset.left) * scale;
      const left = Math.max(start, 0);
      const right = Math.min(start + frame.dataset.width * scale, 100);
      frame.setAttribute("x", `${left}%`);
      frame.setAttribute("width", `${Math.max(right - left, 0)}%`);
    }
  }));
}

function makeExplorable(plot) {
  const count = Number(plot.dataset.iterations);
  const lanes = [...plot.querySelectorAll(".lane:not(.axis)")].map(lane => {
    let last = "";
    const readings = lane.dataset.readings.split("\n").map(reading => (last = reading || last));
    return { lane, readings };
  });
  let [first, end, anchor] = [0, count, null];

  const pointedAt = event => {
    const area = plot.querySelector(".area").getBoundingClientRect();
    const at = Math.floor(first + (end - first) * (event.clientX - area.left) / area.width);
    return Math.min(Math.max(at, first), end - 1);
  };
  const chosen = at => [Math.min(at, anchor ?? at), Math.max(at, anchor ?? at) + 1];
  const highlight = ([from, to]) => {
    plot.style.setProperty("--from", `${100 * (from - first) / (end - first)}%`);
    plot.style.setProperty("--span", `${100 * (to - from) / (end - first)}%`);
    plot.style.setProperty("--hair", to > from ? "1px" : "0");
  };
  const show = range => {
    [first, end] = range;
    plot.querySelectorAll("svg").forEach(svg => {
      Object.assign(svg.viewBox.baseVal, { x: first, width: end - first });
    });
    plot.querySelector(".ends").firstChild.textContent = first + 1;
    plot.querySelector(".ends").lastChild.textContent = end;
    highlight([first, first]);
  };

  plot.addEventListener("pointermove", event => {
    const at = pointedAt(event);
    for (const { lane, readings } of lanes) {
      lane.querySelector("output").value = readings[Math.floor(at / lane.dataset.stride)];
    }
    plot.querySelector(".axis output").value = at + 1;
    highlight(chosen(at));
  });
  plot.addEventListener("pointerdown", event => { anchor = pointedAt(event); });
  window.addEventListener("pointerup", event => {
    const at = pointedAt(event);
    if (anchor !== null && anchor !== at) show(chosen(at));
    anchor = null;
  });
  plot.addEventListener("dblclick", () => show([0, count]));
}

document.querySelectorAll("table.sortable").forEach(makeSortable);
document.querySelectorAll("svg.flame").forEach(makeZoomable);
document.querySelectorAll(".plot").forEach(makeExplorable);
