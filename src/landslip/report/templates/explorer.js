// Joins the page's controls to Bokeh's plot. Names enter the page as text, never as markup.
const byId = (id) => document.getElementById(id);
const { plot, layers, bounds, cells } = JSON.parse(byId("map-data").textContent);
await Bokeh.embed.embed_item(plot, "map");
const [drawing] = Bokeh.documents;
const renderer = (layer) => drawing.get_model_by_name(layer.name);
const chosen = () => layers.find((layer) => layer.name === byId("layer").value);
const listed = () => layers.filter((layer) => layer.group !== "Factors" || layer === chosen());
let pointer = [NaN, NaN];

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function keyEntry([label, colour]) {
  const swatch = element("i");
  swatch.className = "swatch";
  swatch.style.background = colour;
  return element("li", swatch, label);
}

function valueAt(layer, x, y) {
  const [west, south, east, north] = bounds;
  const [rows, columns] = layer.shape;
  // The study's own cell, counted from the north-west, and then the layer's cell at its centre.
  const down = Math.floor(((north - y) / (north - south)) * cells[0]);
  const across = Math.floor(((x - west) / (east - west)) * cells[1]);
  if (!(down >= 0 && down < cells[0] && across >= 0 && across < cells[1])) return "–";
  const row = rows - 1 - Math.floor(((down + 0.5) * rows) / cells[0]);
  const column = Math.floor(((across + 0.5) * columns) / cells[1]);
  const code = renderer(layer).data_source.data.codes[0][row * columns + column];
  return code ? layer.mark + layer.values[code - 1] : "no data";
}

function showValues() {
  const rows = listed().map((layer) => [layer.title, valueAt(layer, ...pointer)]);
  rows.push(["x, y (m)", pointer.some(Number.isNaN) ? "–" : pointer.map(Math.round).join(", ")]);
  byId("values").replaceChildren(
    ...rows.flatMap(([title, value]) => [element("dt", title), element("dd", value)]),
  );
}

function showLayer() {
  for (const layer of layers) renderer(layer).visible = layer === chosen();
  renderer(chosen()).glyph.global_alpha = { value: byId("opacity").valueAsNumber };
  for (const each of drawing.roots()[0].renderers) {
    if (each.tags.length) each.visible = byId(each.tags[0]).checked;
  }
  byId("key").replaceChildren(...chosen().key.map(keyEntry));
  byId("reduced").hidden = !listed().some((layer) => layer.mark);
  showValues();
}

document.querySelector(".controls").addEventListener("input", showLayer);
addEventListener("pointed", (event) => {
  pointer = event.detail;
  showValues();
});
showLayer();
