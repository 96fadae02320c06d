// Draws a pulse's picture, as `drawing.py` describes it, and holds what the other plots share.
"use strict";

const element = (id) => document.getElementById(id);
const DATA = JSON.parse(element("data").textContent);

async function unpacked(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length).map((_, n) => binary.charCodeAt(n));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).arrayBuffer();
}

const newRange = () => new Bokeh.Range1d({ start: 0, end: 1 });

function setRange(range, [start, end]) {
  range.setv({ start, end, reset_start: start, reset_end: end });
}

/** A plot as wide as its place, in which a drag zooms. */
function newPlot(name, height, options = {}) {
  const plot = Bokeh.Plotting.figure({
    name, height, sizing_mode: "stretch_width", x_range: newRange(), y_range: newRange(),
    tools: "box_zoom", toolbar_location: null, ...options,
  });
  plot.toolbar.logo = null;
  for (const axis of plot.axes) {
    axis.setv({ axis_label_text_font_style: "normal", axis_label_text_font_size: "12px" });
    axis.setv({ minor_tick_line_color: null, axis_label_standoff: 3 });
    axis.formatter = new Bokeh.BasicTickFormatter({ use_scientific: false });
    axis.ticker.desired_num_ticks = 4;
  }
  return plot;
}

/** Add glyphs that take these fields from a source, and return a function that fills it. */
function addLayer(plot, glyph, fields, style = {}) {
  const empty = Object.fromEntries(fields.map((name) => [name, []]));
  const source = new Bokeh.ColumnDataSource({ data: empty });
  const bound = Object.fromEntries(fields.map((field) => [field, { field }]));
  plot[glyph]({ source, ...bound, ...style });
  return (data = empty) => { source.data = data; };
}

/** Return a function that lays rows of bytes over a rectangle, or clears them. */
function addImage(plot, colours) {
  const palette = Bokeh.Palettes.interp_palette(colours, 256);
  const color_mapper = new Bokeh.LinearColorMapper({ palette, low: 0, high: 255 });
  const fill = addLayer(plot, "image", ["image", "x", "y", "dw", "dh"], { color_mapper });
  const { ndarray } = Bokeh.require("core/util/ndarray");
  return (pixels, shape, [left, right] = [], [low, high] = []) => fill(pixels && {
    image: [ndarray(pixels, { dtype: "uint8", shape })],
    x: [left], y: [low], dw: [right - left], dh: [high - low],
  });
}

/** Plots that share a range must be shown together. */
async function showPlots(plots, places) {
  const shared = new Bokeh.Document({ roots: plots });
  await Bokeh.embed.add_document_standalone(shared, document.body, places);
}

class PicturePlot {
  constructor(index) {
    this.plot = newPlot(`picture ${index}`, 180, { title: " ", min_border_left: 58 });
    this.plot.title.setv({ text_font_size: "12px", align: "center", standoff: 3 });
    this.image = addImage(this.plot, DATA.imageColours);
    this.lines = addLayer(this.plot, "multi_line", ["xs", "ys", "color", "line_width"], {
      line_join: "round",
    });
    this.dots = addLayer(this.plot, "scatter", ["x", "y", "fill_color", "size"], {
      line_color: null,
    });
    const place = element("picture").appendChild(document.createElement("div"));
    this.shown = showPlots([this.plot], [place]);
  }

  draw(drawn, pixels) {
    const { plot } = this;
    const scaled = (steps, [low, high]) =>
      steps.map((step) => (step === null ? NaN : low + ((high - low) * step) / DATA.steps));
    const curves = drawn.curves.map((curve) => ({
      ...curve, x: scaled(curve.x, drawn.x_limits), y: scaled(curve.y, drawn.y_limits),
    }));
    const lines = curves.filter((curve) => !curve.is_dotted);
    const dots = curves.filter((curve) => curve.is_dotted);
    const ofEachDot = (name) => dots.flatMap((curve) => curve.x.map(() => curve[name]));
    const { bbox } = Bokeh.index.get_one(plot).frame;
    const stretch = drawn.is_square && bbox.height ? bbox.width / bbox.height : 1;
    plot.title.text = drawn.title;
    plot.xaxis.axis_label = drawn.x_label;
    plot.yaxis.axis_label = drawn.y_label;
    plot.grid.visible = !pixels;
    setRange(plot.x_range, drawn.x_limits.map((limit) => limit * stretch));
    setRange(plot.y_range, drawn.y_limits);
    this.image(pixels, drawn.image?.shape, drawn.x_limits, drawn.y_limits);
    this.lines({
      xs: lines.map((curve) => curve.x), ys: lines.map((curve) => curve.y),
      color: lines.map((curve) => curve.colour), line_width: lines.map((curve) => curve.width),
    });
    this.dots({
      x: dots.flatMap((curve) => curve.x), y: dots.flatMap((curve) => curve.y),
      fill_color: ofEachDot("colour"), size: ofEachDot("width"),
    });
  }
}

const picturePlots = [];

/** Unpack a picture, and return it with a function that draws it. */
async function readPicture(packed) {
  const picture = JSON.parse(new TextDecoder().decode(await unpacked(packed)));
  const images = await Promise.all(picture.plots.map(
    async ({ image }) => (image ? new Uint8Array(await unpacked(image.pixels)) : undefined)));
  while (picturePlots.length < images.length) {
    picturePlots.push(new PicturePlot(picturePlots.length));
  }
  await Promise.all(picturePlots.map((each) => each.shown));
  const draw = () => picturePlots.forEach((each, n) => each.draw(picture.plots[n], images[n]));
  return { ...picture, draw };
}
