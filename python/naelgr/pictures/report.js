// The report's linked plots, its filters and its table.
"use strict";

const MOST_BOXES = 200, MOST_CAPTIONS = 80, MOST_UNTHINNED = 1500;
const GRID = [180, 30]; // beyond that many pulses, a plot has one dot in each of these cells
const REACH = 12; // pixels within which a click finds a pulse
const BINS = 61, NO_EMITTER = -1, ALL = "all";
const ARRAYS = { float64: Float64Array, float32: Float32Array, int32: Int32Array };

let recording; // the one that is shown, unpacked
let passing = [], inView = []; // its rows that pass the filters, and those within the zoom
let chosen = null; // the row whose picture is shown

// Units

function prefixed(value, unit) {
  const power = value ? Math.max(-3, Math.min(3, Math.floor(Math.log10(Math.abs(value)) / 3))) : 0;
  return { size: 1000 ** power, name: ["n", "µ", "m", "", "k", "M", "G"][power + 3] + unit };
}

function withPrefix(value, unit, digits = 4) {
  const { size, name } = prefixed(value, unit);
  return `${(value / size).toPrecision(digits)} ${name}`;
}

function quantiles(values, ...shares) {
  const sorted = Float64Array.from(values).filter(Number.isFinite).sort();
  return shares.map((share) => sorted[Math.round(share * (sorted.length - 1))]);
}

// The plots against time

const time = newRange();
const aligned = { x_range: time, min_border_left: 74, min_border_right: 34, min_border_top: 6 };
const spectrogram = newPlot("spectrogram", 250, {
  ...aligned, tools: "box_zoom,pan,wheel_zoom", toolbar_location: "right",
});
spectrogram.toolbar.active_drag = spectrogram.toolbar.tools[0];
spectrogram.grid.visible = false;
const fillSpectrogram = addImage(spectrogram, ["#ffffff", "#20242a"]);
const BOX = ["left", "right", "bottom", "top"];
const fillBoxes = addLayer(spectrogram, "quad", [...BOX, "line_color"], {
  fill_color: null, line_width: 1.5,
});
const fillCaptions = addLayer(spectrogram, "text", ["x", "y", "text"], {
  text_font_size: "10px", text_color: "black", text_baseline: "bottom",
});
const fillChosenBox = addLayer(spectrogram, "quad", BOX, {
  fill_color: null, line_color: "black", line_width: 2,
});

function newTrend(column, title, unit, options = {}) {
  const isLast = column === "interval";
  const plot = newPlot(column, isLast ? 160 : 125, { ...aligned, ...options });
  plot.xaxis.visible = isLast;
  if ("y_axis_type" in options) plot.yaxis.ticker = new Bokeh.LogTicker({ desired_num_ticks: 3 });
  const ring = { fill_color: null, line_color: "black" };
  return {
    column, title, unit, plot, isLog: "y_axis_type" in options,
    fillDots: addLayer(plot, "scatter", ["x", "y", "fill_color", "size"], { line_color: null }),
    fillPictured: addLayer(plot, "scatter", ["x", "y"], { ...ring, size: 7, line_alpha: 0.6 }),
    fillChosen: addLayer(plot, "scatter", ["x", "y"], { ...ring, size: 15, line_width: 2 }),
  };
}

const trends = [
  newTrend("level", "Amplitude", "dBFS"),
  newTrend("frequency", "Frequency", "Hz"),
  newTrend("duration", "Width", "s", { y_axis_type: "log" }),
  newTrend("interval", "Interval", "s"),
];
const intervals = trends.at(-1);
const histogram = newPlot("histogram", 170, { x_range: intervals.plot.y_range, tools: "xbox_zoom" });
histogram.yaxis.axis_label = "Pulses";
const fillHistogram = addLayer(histogram, "quad", [...BOX, "color"]);

const limits = (range) => [range.start, range.end];
const timeOf = (row) => recording.time[row] / recording.timeUnit.size;
const valueOf = (trend, row) => recording[trend.column][row] / trend.size;
const heightOf = (cycles) =>
  ((recording.tuning ?? 0) + cycles * recording.rate) / recording.frequencyUnit.size;

function emitterColour(id) {
  return id === NO_EMITTER ? DATA.nameless : DATA.palette[emitterRanks.get(id) % DATA.palette.length];
}

function colourer() {
  return element("colouring").value === "label"
    ? (row) => DATA.labelColours[recording.label[row]]
    : (row) => emitterColour(recording.emitter[row]);
}

/** Choose a trend's unit and limits for the pulses that pass. */
function fitTrend(trend) {
  const values = passing.map((row) => recording[trend.column][row]);
  // A gap in a train would leave the usual intervals no room.
  const share = trend === intervals && values.length > 99 ? 0.99 : 1;
  const extremes = quantiles(values, 0, share), isEmpty = extremes[0] === undefined;
  let [low, high] = isEmpty ? [1, 1] : extremes;
  const typical = {
    Hz: Math.min(Math.max(-low, high), 1e6), s: trend.isLog ? Math.sqrt(low * high) : high,
  };
  const { size, name } = trend.unit in typical
    ? prefixed(typical[trend.unit], trend.unit) : { size: 1, name: trend.unit };
  const least = { dBFS: 1, Hz: recording.rate / 2000, s: Math.abs(high) / 100 || 1e-9 }[trend.unit];
  const room = 0.08 * (high - low) + least;
  [low, high] = trend.isLog ? [low / 1.6, high * 1.6] : [low - room, high + room];
  trend.size = size;
  trend.plot.yaxis.axis_label = `${trend.title} (${isEmpty ? "none" : name})`;
  trend.plot.yaxis.major_label_text_alpha = isEmpty ? 0 : 1;
  setRange(trend.plot.y_range, [low / size, high / size]);
  if (trend === intervals) {
    histogram.xaxis.axis_label = `Interval within each emitter (${name})`;
    element("histogram").style.visibility = isEmpty ? "hidden" : "";
  }
}

/** One row for each cell of the plot that has any, so that no outlier is lost. Rare labels win. */
function thinned(trend, rows) {
  const scale = trend.isLog ? Math.log : (value) => value;
  const [left, right] = limits(time), [low, high] = limits(trend.plot.y_range).map(scale);
  const cells = new Int32Array(GRID[0] * GRID[1]).fill(-1);
  for (const row of rows) {
    const x = Math.floor((GRID[0] * (timeOf(row) - left)) / (right - left));
    const y = Math.floor((GRID[1] * (scale(valueOf(trend, row)) - low)) / (high - low));
    if (y >= 0 && y < GRID[1]) {
      const cell = y * GRID[0] + Math.max(0, Math.min(x, GRID[0] - 1));
      if (cells[cell] < 0 || recording.label[row] > recording.label[cells[cell]]) cells[cell] = row;
    }
  }
  return Array.from(cells).filter((row) => row >= 0);
}

function drawTrend(trend, colourOf) {
  const places = (rows) => ({ x: rows.map(timeOf), y: rows.map((row) => valueOf(trend, row)) });
  const rows = inView.length > MOST_UNTHINNED ? thinned(trend, inView) : inView;
  const size = inView.length > MOST_BOXES ? 4.5 : 7;
  trend.fillDots({ ...places(rows), fill_color: rows.map(colourOf), size: rows.map(() => size) });
  trend.fillPictured(places(recording.isAllPictured ? [] : picturedRows()));
  trend.fillChosen(places(chosen === null ? [] : [chosen]));
}

function drawHistogram(colourOf) {
  const [low, high] = limits(histogram.x_range), width = (high - low) / BINS;
  const stacks = Array.from({ length: BINS }, () => new Map());
  for (const row of inView) {
    const stack = stacks[Math.floor((valueOf(intervals, row) - low) / width)], colour = colourOf(row);
    stack?.set(colour, (stack.get(colour) ?? 0) + 1);
  }
  const bars = { left: [], right: [], bottom: [], top: [], color: [] };
  stacks.forEach((stack, bin) => {
    let height = 0;
    for (const [colour, count] of [...stack].sort()) {
      bars.left.push(low + bin * width);
      bars.right.push(low + (bin + 1) * width);
      bars.bottom.push(height);
      bars.top.push((height += count));
      bars.color.push(colour);
    }
  });
  setRange(histogram.y_range, [0, 1.05 * Math.max(1, ...bars.top)]);
  fillHistogram(bars);
}

/** The columns in view, merged by their peaks until each has a pixel. */
function drawSpectrogram() {
  if (!recording.pixels) return fillSpectrogram();
  const [bins, count] = recording.spectrogram.shape;
  const column = recording.seconds / recording.timeUnit.size / count;
  const first = Math.max(0, Math.min(Math.floor(time.start / column), count - 1));
  const after = Math.max(first + 1, Math.min(Math.ceil(time.end / column), count));
  const { bbox } = frameOf(spectrogram), shownBins = (bins * spanOf(spectrogram.y_range)) / (heightOf(1) - heightOf(0));
  const across = Math.ceil((after - first) / bbox.width) || 1;
  const up = 2 ** Math.max(0, Math.min(Math.ceil(Math.log2(shownBins / bbox.height)), 4)) || 1;
  const shape = [bins / up, Math.ceil((after - first) / across)];
  const merged = new Uint8Array(shape[0] * shape[1]);
  for (let bin = 0; bin < bins; bin++) {
    const start = Math.floor(bin / up) * shape[1];
    for (let n = first; n < after; n++) {
      const cell = start + Math.floor((n - first) / across);
      merged[cell] = Math.max(merged[cell], recording.pixels[bin * count + n]);
    }
  }
  const band = [-0.5, 0.5].map((edge) => heightOf(edge - 0.5 / bins));
  fillSpectrogram(merged, shape, [first * column, (first + shape[1] * across) * column], band);
}

const frameOf = (plot) => Bokeh.index.get_one(plot).frame;
const spanOf = (range) => range.end - range.start;

/** Boxes that leave some pixels clear about their pulses. */
function boxesOf(rows, clear) {
  const { bbox } = frameOf(spectrogram);
  const x = (clear * spanOf(time)) / bbox.width, y = (clear * spanOf(spectrogram.y_range)) / bbox.height;
  const edge = (row, side) => heightOf(recording.middle[row] + (side * recording.height[row]) / 2);
  return {
    left: rows.map((row) => timeOf(row) - x),
    right: rows.map((row) => timeOf(row) + recording.length[row] / recording.timeUnit.size + x),
    bottom: rows.map((row) => edge(row, -1) - y),
    top: rows.map((row) => edge(row, 1) + y),
  };
}

function drawBoxes(colourOf) {
  const rows = element("boxes").checked && inView.length <= MOST_BOXES ? inView : [];
  const boxes = boxesOf(rows, 2), { x_scale, y_scale } = frameOf(spectrogram), captions = [];
  fillBoxes({ ...boxes, line_color: rows.map(colourOf) });
  fillChosenBox(boxesOf(chosen !== null && element("boxes").checked ? [chosen] : [], 4));
  (rows.length <= MOST_CAPTIONS ? rows : []).forEach((row, n) => {
    const text = DATA.labels[recording.label[row]], x = Math.max(boxes.left[n], time.start);
    const left = x_scale.compute(x), right = left + 7 * text.length, base = y_scale.compute(boxes.top[n]);
    const meets = (other) => other.left < right && left < other.right && Math.abs(other.base - base) < 11;
    if (!captions.some(meets)) captions.push({ x, y: boxes.top[n], text, left, right, base });
  });
  const [x, y, text] = ["x", "y", "text"].map((name) => captions.map((each) => each[name]));
  fillCaptions({ x, y, text });
}

function draw() {
  const [start, end] = limits(time).map((limit) => limit * recording.timeUnit.size);
  const { time: starts, length } = recording, colourOf = colourer();
  inView = passing.filter((row) => starts[row] <= end && starts[row] + length[row] >= start);
  drawSpectrogram();
  drawBoxes(colourOf);
  for (const trend of trends) drawTrend(trend, colourOf);
  drawHistogram(colourOf);
  element("status").textContent = [
    `${inView.length.toLocaleString("en")} of ${starts.length.toLocaleString("en")} pulses shown.`,
    inView.length > MOST_BOXES && element("boxes").checked && `Zoom to ${MOST_BOXES} for their boxes.`,
    inView.length > MOST_UNTHINNED && "Dots that would overlap are drawn once.",
    !recording.isAllPictured && picturedRows().length && "Ringed ones have pictures.",
    !recording.pixels && "This recording has no spectrogram.",
  ].filter(Boolean).join(" ");
}

let isDrawDue = false;

/** Once for several changes, and before Bokeh paints them, so that it paints only once. */
function drawSoon() {
  if (isDrawDue || !recording) return;
  isDrawDue = true;
  queueMicrotask(() => {
    isDrawDue = false;
    draw();
  });
}

// Choosing a pulse

function pulseName(row) {
  const signal = recording.signal[row] < 0 ? "" : `, signal ${recording.signal[row]}`;
  const percent = +(100 * recording.confidence[row]).toFixed(1);
  return `Burst ${recording.burst[row]}${signal}: ${DATA.labels[recording.label[row]]} ${percent}%`;
}

const picturedRows = () => recording.pictured.filter(passes());

async function choose(row) {
  chosen = row;
  element("pulse").hidden = row === null;
  drawSoon();
  if (row === null) return;
  const shown = recording, packed = shown.pictures[row];
  element("picture").hidden = element("key").hidden = !packed;
  const picture = packed && (await readPicture(packed));
  if (row !== chosen || shown !== recording) return; // another was chosen meanwhile
  picture?.draw();
  const facts = [
    `${shown.time[row].toFixed(6)} s`, withPrefix(shown.frequency[row], "Hz", 7),
    `${withPrefix(shown.bandwidth[row], "Hz")} wide`, withPrefix(shown.duration[row], "s"),
    `SNR ${shown.snr[row].toFixed(1)} dB`,
  ];
  const emitter = shown.emitter[row] === NO_EMITTER ? "No emitter" : `Emitter ${shown.emitter[row]}`;
  element("name").textContent = pulseName(row);
  element("notes").textContent = `${emitter} · ${picture?.notes.join("\n") ?? facts.join(" · ")}`;
  element("missing").textContent =
    picture ? "" : `This page holds no picture of it.${shown.inspect ? " To draw one:" : ""}`;
  element("command").hidden = !shown.inspect;
  element("command").textContent = `naelgr inspect ${shown.inspect} --burst ${shown.burst[row]}`
    + (shown.signal[row] > 0 ? ` --signal ${shown.signal[row]}` : "");
  element("pictured").value = row;
}

/** Choose the pulse nearest a click. `distance` is in pixels, and one with a picture is favoured. */
function chooseNearest(distance) {
  let nearest = null, least = REACH;
  for (const row of inView) {
    const apart = distance(row) - (recording.isAllPictured || !recording.pictures[row] ? 0 : 3);
    if (apart < least) [nearest, least] = [row, apart];
  }
  if (nearest !== null) choose(nearest).then(() => element("name").scrollIntoView({ block: "nearest" }));
}

function onTap(plot, distanceFrom) {
  plot.on_event("tap", (event) => chooseNearest(distanceFrom(event, frameOf(plot))));
}

for (const trend of trends) {
  onTap(trend.plot, ({ sx, sy }, { x_scale, y_scale }) => (row) =>
    Math.hypot(x_scale.compute(timeOf(row)) - sx, y_scale.compute(valueOf(trend, row)) - sy));
}
onTap(spectrogram, ({ sx, sy }, { x_scale, y_scale }) => (row) => {
  const { left, right, bottom, top } = boxesOf([row], 0);
  const [x0, x1] = [left, right].map(([edge]) => x_scale.compute(edge));
  const [y0, y1] = [top, bottom].map(([edge]) => y_scale.compute(edge));
  // Of boxes that lie within each other, the smallest is meant.
  const size = Math.hypot(x1 - x0, y1 - y0) / 1000;
  return Math.hypot(Math.max(x0 - sx, sx - x1, 0), Math.max(y0 - sy, sy - y1, 0)) + Math.min(size, 1);
});

// Filters

const emitterRows = [...element("emitters").tBodies[0].rows];
const emitterRanks = new Map();

function passes() {
  const labels = [...element("labels").querySelectorAll("input")].map((box) => box.checked);
  const emitter = element("emitter").value, id = parseInt(emitter);
  const least = (element("confidence").valueAsNumber - 0.5) / 100; // as it is rounded when shown
  return (row) => labels[recording.label[row]] && recording.confidence[row] >= least
    && (emitter === ALL || recording.emitter[row] === id);
}

/** Apply the filters. If they hide the chosen pulse, show an emitter's strongest. */
function filter(choosesAnew = false) {
  passing = Array.from(recording.time.keys()).filter(passes());
  trends.forEach(fitTrend);
  element("least").value = `${element("confidence").value}%`;
  for (const row of emitterRows) row.ariaSelected = row.dataset.emitter === element("emitter").value;
  const pictured = picturedRows();
  element("pictured").replaceChildren(...pictured.map((row) => new Option(pulseName(row), row)));
  element("pictured").parentNode.hidden = !pictured.length;
  const worth = (row) => recording.level[row] + (recording.emitter[row] === NO_EMITTER ? 0 : 1000);
  const stronger = (a, b) => (a === null || worth(b) > worth(a) ? b : a);
  const stays = !choosesAnew && chosen !== null && passes()(chosen);
  return choose(stays ? chosen : (pictured.length ? pictured : passing).reduce(stronger, null));
}

function zoomOut() {
  setRange(time, [-0.006, 1.006].map((share) => (share * recording.seconds) / recording.timeUnit.size));
  setRange(spectrogram.y_range, [recording.isOneSided ? 0 : -0.5, 0.5].map(heightOf));
  trends.forEach(fitTrend);
}

function colourTable() {
  const isByEmitter = element("colouring").value === "emitter";
  for (const swatch of element("labels").querySelectorAll(".swatch")) swatch.hidden = isByEmitter;
  for (const row of emitterRows) {
    const swatch = row.querySelector(".swatch") ?? document.createElement("span");
    swatch.className = "swatch";
    swatch.style.background = isByEmitter ? emitterColour(Number(row.dataset.emitter))
      : DATA.labelColours[DATA.labels.indexOf(row.cells[2].textContent)];
    row.cells[0].prepend(swatch);
  }
}

async function open(index, emitter = ALL) {
  const packed = DATA.recordings[index], next = { ...packed, index };
  element("recording").selectedIndex = index;
  for (const [name, [type, values]] of Object.entries(packed.columns)) {
    next[name] = new ARRAYS[type](await unpacked(values));
  }
  next.pixels = packed.spectrogram && new Uint8Array(await unpacked(packed.spectrogram.pixels));
  if (element("recording").selectedIndex !== index) return; // another was opened meanwhile
  next.pictured = Object.keys(packed.pictures).map(Number);
  next.isAllPictured = next.pictured.length === next.time.length;
  next.timeUnit = prefixed(next.seconds, "s");
  if (next.timeUnit.size > 1) next.timeUnit = { size: 1, name: "s" };
  next.frequencyUnit = prefixed(Math.min(Math.abs(next.tuning ?? 0) + next.rate / 2, 1e6), "Hz");
  [recording, passing, chosen] = [next, [], null];

  const ids = [...new Set(next.emitter)].sort((a, b) => a - b);
  const names = ids.map((id) => new Option(id === NO_EMITTER ? "none (strays)" : id, id));
  element("emitter").replaceChildren(new Option(ALL), ...names);
  element("emitter").value = emitter;
  for (const id of [...emitterRows.map((row) => Number(row.dataset.emitter)), ...ids]) {
    if (id !== NO_EMITTER && !emitterRanks.has(id)) emitterRanks.set(id, emitterRanks.size);
  }
  const quantity = next.tuning === null ? "From the tuning" : "Frequency";
  spectrogram.yaxis.axis_label = `${quantity} (${next.frequencyUnit.name})`;
  intervals.plot.xaxis.axis_label = `Time in the recording (${next.timeUnit.name})`;
  colourTable();
  zoomOut();
  await filter();
}

function chooseEmitter({ dataset: { emitter, source } }) {
  if (Number(source) !== recording.index) return open(Number(source), emitter);
  element("emitter").value = element("emitter").value === emitter ? ALL : emitter;
  return filter(true);
}

function sortTable(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const each of heading.parentNode.cells) each.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const order = (a, b) => ("number" in a.dataset
    ? a.dataset.number - b.dataset.number : a.textContent.localeCompare(b.textContent));
  const cell = (row) => row.cells[heading.cellIndex];
  const sorted = [...emitterRows].sort((a, b) => sign * order(cell(a), cell(b)));
  element("emitters").tBodies[0].append(...sorted);
}

async function start() {
  const plots = [spectrogram, ...trends.map((trend) => trend.plot), histogram];
  await showPlots(plots, plots.map((plot) => element(plot.name)));
  await open(DATA.busiest);

  for (const range of [time, spectrogram.y_range, ...trends.map((trend) => trend.plot.y_range)]) {
    range.change.connect(drawSoon);
  }
  addEventListener("resize", () => setTimeout(drawSoon, 200)); // once the plots have followed
  element("labels").onchange = element("confidence").oninput = () => filter();
  element("emitter").onchange = () => filter(true);
  element("recording").onchange = (event) => open(event.target.selectedIndex);
  element("pictured").onchange = (event) => choose(Number(event.target.value));
  element("colouring").onchange = () => [colourTable(), drawSoon()];
  element("boxes").onchange = drawSoon;
  element("reset").onclick = zoomOut;
  for (const row of emitterRows) {
    row.onclick = () => chooseEmitter(row);
    row.onkeydown = (event) => event.key === "Enter" && chooseEmitter(row);
  }
  for (const heading of element("emitters").tHead.rows[0].cells) {
    heading.onclick = () => sortTable(heading);
  }
  document.body.dataset.isReady = true;
}

start();
