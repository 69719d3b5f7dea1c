const HAS_WEBGL = Boolean(document.createElement("canvas").getContext("webgl"));

// Draws the map with Plotly. No tag is handed to it, since it reads markup in its labels; points carry song numbers.
class MapPlot {
  #node;
  #data;
  #dots = { key: null, traces: [] };
  #revision = 0;
  #drawings = 0;

  constructor(node, data) {
    this.#node = node;
    this.#data = data;
    for (const panel of Object.values(data.views).flat()) {
      panel.songs ??= [...data.titles.keys()];
      panel.placeOf = new Map(panel.songs.map((song, place) => [song, place]));
      panel.reach = 1.06 * panel.axes.flat().reduce((most, value) => Math.max(most, Math.abs(value)), 0.01);
    }
  }

  draw({ view, colour, tool, hiddenKinds, chosen, lit }) {
    const panels = this.#data.views[view];
    const key = JSON.stringify([view, colour, [...hiddenKinds]]);
    if (key !== this.#dots.key) {
      const traces = panels.flatMap((panel, number) => this.#coloured(panel, number, colour, hiddenKinds));
      this.#dots = { key, traces };
    }
    for (const trace of this.#dots.traces) {
      trace.selectedpoints = lit && trace.customdata.flatMap((song, place) => (lit.has(song) ? [place] : []));
    }
    const marks = panels.flatMap((panel, number) => this.#marks(panel, number, chosen, view === "3d" && lit));
    const options = { displayModeBar: false, scrollZoom: true, responsive: true, doubleClick: "reset", showTips: false };
    options.plotGlPixelRatio = devicePixelRatio; // Plotly's default of 2 draws four times the pixels on a plain screen
    return Plotly.react(this.#node, [...this.#dots.traces, ...marks], this.#layout(view, panels, tool), options);
  }

  // The next drawing forgets how the map was moved and zoomed.
  showAll() {
    this.#revision++;
  }

  // Brings a song into sight on the flat map, at the same zoom.
  reveal(song) {
    const [panel] = this.#data.views["2d"];
    const ranges = [this.#node.layout.xaxis.range, this.#node.layout.yaxis.range];
    const at = panel.axes.map((values) => values[song]);
    if (ranges.every(([low, high], axis) => low < at[axis] && at[axis] < high)) return;
    const [x, y] = ranges.map(([low, high], axis) => [at[axis] - (high - low) / 2, at[axis] + (high - low) / 2]);
    return Plotly.relayout(this.#node, { "xaxis.range": x, "yaxis.range": y });
  }

  // The commonest colour goes underneath.
  #coloured(panel, number, colour, hiddenKinds) {
    const { colours, kinds } = this.#data.colourings[colour];
    const members = colours.map(() => []);
    for (const song of panel.songs) members[kinds[song]].push(song);
    return members
      .map((songs, kind) => ({ songs, kind }))
      .filter(({ songs, kind }) => songs.length && !hiddenKinds.has(kind))
      .sort((a, b) => b.songs.length - a.songs.length)
      .map(({ songs, kind }) => ({
        ...this.#trace(panel, number, songs),
        marker: { color: colours[kind], size: this.#dotSize(panel), opacity: panel.axes[2] ? 1 : 0.85 },
        unselected: { marker: { opacity: 0.18 } },
      }));
  }

  // Spokes from the chosen song to its neighbours. Plotly cannot dim points in three dimensions, so lit ones get rings.
  #marks(panel, number, chosen, lit) {
    const size = this.#dotSize(panel);
    const hub = panel.placeOf.has(chosen) ? [chosen] : [];
    const spokes = hub.length ? this.#data.neighbours[chosen].filter((song) => panel.placeOf.has(song)) : [];
    const trace = (songs) => ({ ...this.#trace(panel, number, songs), hoverinfo: "skip", customdata: undefined });
    const ring = (extra, color) => ({ symbol: "circle-open", size: size + extra, color, line: { color, width: 2 } });
    return [
      { ...trace(spokes.flatMap((song) => [chosen, song])), mode: "lines", line: { color: "#aab2c4", width: 1 } },
      { ...trace(lit ? [...lit] : spokes), marker: ring(panel.axes[2] ? 2 : 5, "#ffffff") },
      { ...trace(hub), marker: ring(panel.axes[2] ? 6 : 12, "#f2d049") },
    ];
  }

  #trace(panel, number, songs) {
    const [x, y, z] = panel.axes.map((values) => songs.map((song) => values[panel.placeOf.get(song)]));
    const where = z ? { type: "scatter3d", z } : { type: HAS_WEBGL ? "scattergl" : "scatter", xaxis: `x${axisName(number)}`, yaxis: `y${axisName(number)}` };
    return { x, y, ...where, mode: "markers", customdata: songs, hoverinfo: "none" };
  }

  #dotSize(panel) {
    const size = Math.min(11, Math.max(3, 60 / panel.songs.length ** 0.3));
    return panel.axes[2] ? size / 2.5 : panel.name ? 0.7 * size : size;
  }

  #layout(view, panels, tool) {
    const layout = {
      paper_bgcolor: "#12151c",
      plot_bgcolor: "#12151c",
      margin: { l: 0, r: 0, t: 0, b: 0 },
      showlegend: false,
      hovermode: "closest",
      hoverdistance: 10,
      dragmode: tool,
      uirevision: `${view} ${this.#revision}`,
      selections: [], // a lasso's outline goes once its songs are lit
      selectionrevision: ++this.#drawings,
      editrevision: this.#drawings,
      annotations: [],
    };
    if (view === "3d") {
      const axis = () => ({ title: { text: "" }, showticklabels: false, showspikes: false, zeroline: false, gridcolor: "#272e3d" });
      const scene = { xaxis: axis(), yaxis: axis(), zaxis: axis(), aspectmode: "data", camera: { eye: { x: 1.1, y: 1.1, z: 0.7 } } };
      return { ...layout, dragmode: "turntable", scene };
    }
    const [columns, rows] = [Math.min(panels.length, 2), Math.ceil(panels.length / 2)];
    panels.forEach((panel, number) => {
      const [left, top] = [(number % 2) / columns, 1 - Math.floor(number / 2) / rows];
      const name = axisName(number);
      const axis = (domain, anchor) => ({ visible: false, range: [-panel.reach, panel.reach], domain, anchor });
      layout[`xaxis${name}`] = axis([left, left + 1 / columns], `y${name}`);
      layout[`yaxis${name}`] = { ...axis([top - 1 / rows, top - (panel.name ? 0.04 : 0)], `x${name}`), scaleanchor: `x${name}` };
      if (!panel.name) return;
      const where = { xref: "paper", yref: "paper", x: left + 0.5 / columns, y: top - 0.01, xanchor: "center", yanchor: "top" };
      const text = `<b>${panel.name}</b>  stress ${panel.stress.toFixed(2)}`;
      layout.annotations.push({ ...where, text, showarrow: false, font: { color: "#e8ebf2", size: 14, family: "system-ui" } });
    });
    return layout;
  }
}

const axisName = (number) => (number ? number + 1 : "");
