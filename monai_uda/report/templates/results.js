"use strict";
const PAGE = 50; // only this many rows exist at a time, which keeps thousands of images quick
const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const images = JSON.parse($("#images").textContent);
const measures = all("th.number").map((heading) => heading.dataset.key);
const collator = new Intl.Collator(undefined, { numeric: true });
for (const image of images) image.urgency = image.failed ? 0 : image.note ? 1 : 2;

let order = { key: "urgency", sign: 1 };
let listed = [];
let first = 0;
let chosen = null;
let view = { zoom: 1, x: 0, y: 0 };

const noteOf = (image) => [image.corrected && `Corrected: ${image.corrected}`, image.note].filter(Boolean).join(". ");

function compare(a, b) {
  const [left, right] = [a[order.key], b[order.key]];
  if (left === null || right === null) return (left === null) - (right === null);
  return order.sign * (typeof left === "string" ? collator.compare(left, right) : left - right);
}

function list() {
  const text = $("#search").value.toLowerCase();
  const onlyNoted = $("#only-noted").checked;
  listed = images
    .filter((image) => (image.note || !onlyNoted) && `${image.image} ${noteOf(image)}`.toLowerCase().includes(text))
    .sort(compare);
  for (const heading of all("th")) {
    heading.ariaSort = heading.dataset.key !== order.key ? null : order.sign > 0 ? "ascending" : "descending";
  }
  showPage(0);
}

function showPage(start) {
  first = start;
  const body = $("tbody");
  body.replaceChildren();
  for (const image of listed.slice(first, first + PAGE)) {
    const row = body.insertRow();
    row.className = image === chosen ? "chosen" : "";
    row.onclick = () => choose(image);
    const cell = (textContent, className) => Object.assign(row.insertCell(), { textContent, className });
    cell(image.image, "");
    cell(noteOf(image), image.failed ? "bad" : "");
    for (const key of measures) cell(image[key]?.toFixed(2) ?? "", "number");
  }
  $("#range").textContent = `${Math.min(first + 1, listed.length)} to ${first + body.rows.length} of ${listed.length}`;
  $("#previous").disabled = first === 0;
  $("#next").disabled = first + PAGE >= listed.length;
}

function choose(image) {
  chosen = image;
  $("#title").textContent = image.failed ? `${image.image}: ${image.note}` : image.image;
  move({ zoom: 1, x: 0, y: 0 });
  showLayers();
  showPage(first);
}

function showLayers() {
  for (const box of all("[data-layer]")) box.disabled = chosen.lacks.includes(box.dataset.layer);
  const layers = all("[data-layer]:checked:enabled").map((box) => `${box.dataset.layer}/${chosen.url}.png`);
  const sources = chosen.failed ? [] : [`photograph/${chosen.url}.jpg`, ...layers];
  $("#stack").replaceChildren(...sources.map((path) => Object.assign(new Image(), { src: `report/${path}`, alt: "" })));
}

function move(next) {
  view = next;
  $("#stack").style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.zoom})`;
}

const frame = $("#frame");
frame.addEventListener("wheel", (event) => {
  event.preventDefault();
  const zoom = Math.min(Math.max(view.zoom * (event.deltaY < 0 ? 1.25 : 0.8), 1), 32);
  const box = frame.getBoundingClientRect();
  const about = (pointer, offset) => (zoom === 1 ? 0 : pointer - ((pointer - offset) * zoom) / view.zoom);
  move({ zoom, x: about(event.clientX - box.left, view.x), y: about(event.clientY - box.top, view.y) });
});
frame.onpointermove = (event) => {
  if (event.buttons) move({ zoom: view.zoom, x: view.x + event.movementX, y: view.y + event.movementY });
};
frame.ondblclick = () => move({ zoom: 1, x: 0, y: 0 });

document.onkeydown = (event) => {
  const index = listed.indexOf(chosen) + ({ ArrowUp: -1, ArrowDown: 1 }[event.key] ?? NaN);
  if (!listed[index]) return;
  event.preventDefault();
  first = index - (index % PAGE);
  choose(listed[index]);
  $("tr.chosen").scrollIntoView({ block: "nearest" });
};
for (const heading of all("th")) {
  heading.onclick = () => {
    order = { key: heading.dataset.key, sign: order.key === heading.dataset.key ? -order.sign : 1 };
    list();
  };
}
for (const box of all("[data-layer]")) box.onchange = () => chosen && showLayers();
$("#search").oninput = $("#only-noted").onchange = list;
$("#previous").onclick = () => showPage(first - PAGE);
$("#next").onclick = () => showPage(first + PAGE);

list();
if (images.length) choose(listed.slice(0, PAGE).find((image) => !image.failed) ?? images[0]);
