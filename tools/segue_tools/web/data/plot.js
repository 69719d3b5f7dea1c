const HAS_WEBGL = Boolean(document.createElement("canvas").getContext("webgl"));
const MARGIN = 0.04; // around the songs, as a share of the map's side
const NAME_PIXELS = 28; // above a panel, for its model's name

// Draws the map with Plotly, and knows which song is where. Plotly gets no tags, since it reads markup in its labels,
// and no pointer events, since it knows no pinch and no tap in 3D.
class MapPlot {
  #node;
  #data;
  #state; // as last drawn
  #dots = { key: null, traces: [] };
  #frame = 0;

  constructor(node, data) {
    this.#node = node;
    this.#data = data;
    for (const panel of Object.values(data.views).flat()) {
      panel.songs ??= [...data.titles.keys()];
      panel.placeOf = new Map(panel.songs.map((song, place) => [song, place]));
      panel.bounds = panel.axes.map((values) => {
        const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
        const margin = MARGIN * (high - low) + 0.01;
        return [low - margin, high + margin];
      });
      panel.camera = new (panel.axes[2] ? SolidCamera : FlatCamera)(panel.bounds);
    }
  }

  draw(state) {
    const { view, colour, hiddenKinds, chosen, lit } = (this.#state = state);
    const size = this.#size;
    this.#arrange(size);
    const key = JSON.stringify([view, colour, [...hiddenKinds], this.#dotSize(this.#panels[0])]);
    if (key !== this.#dots.key) {
      const traces = this.#panels.flatMap((panel, number) => this.#coloured(panel, number, colour, hiddenKinds));
      this.#dots = { key, traces };
    }
    for (const trace of this.#dots.traces) {
      trace.selectedpoints = lit && trace.customdata.flatMap((song, place) => (lit.has(song) ? [place] : []));
    }
    const marks = this.#panels.flatMap((panel, number) => this.#marks(panel, number, chosen, view === "3d" && lit));
    // Plotly's default ratio of 2 draws four times the pixels on a plain screen.
    const options = { displayModeBar: false, plotGlPixelRatio: devicePixelRatio };
    return Plotly.react(this.#node, [...this.#dots.traces, ...marks], this.#layout(size), options);
  }

  // Draws again if the plot's room has changed.
  fit() {
    const { width, height } = this.#size;
    if (width !== this.#node.layout.width || height !== this.#node.layout.height) this.draw(this.#state);
  }

  // Lets `change` move the camera of the panel at this pixel, and shows the result in the next frame.
  move(pixel, change) {
    change(this.#panelAt(pixel).camera);
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      const aims = this.#panels.flatMap(({ camera }, number) =>
        camera.pose ? [["scene.camera", camera.pose()]] : camera.ranges().map((range, axis) => [`${"xy"[axis]}axis${axisName(number)}.range`, range]),
      );
      Plotly.relayout(this.#node, Object.fromEntries(aims));
    });
  }

  // Has the next drawing show the whole map.
  showAll() {
    for (const { camera } of this.#panels) camera.showAll();
  }

  // Has the next drawing show this song, at the same zoom.
  reveal(song) {
    for (const { axes, camera, placeOf } of this.#panels.filter((panel) => panel.placeOf.has(song))) {
      const place = axes.map((values) => values[placeOf.get(song)]);
      if (!camera.shows(camera.projection()(place))) camera.centre = place;
    }
  }

  // Gives the song nearest to a pixel, if one is within `reach` pixels.
  songAt(pixel, reach) {
    let nearest;
    for (const [song, at] of this.songsInSight(pixel)) {
      if (apart(at, pixel) < reach) [nearest, reach] = [song, apart(at, pixel)];
    }
    return nearest;
  }

  // Yields [song, its pixel] for each dot that is shown in the panel at this pixel.
  *songsInSight(pixel) {
    const { axes, camera, songs } = this.#panelAt(pixel);
    const [project, { kinds }] = [camera.projection(), this.#data.colourings[this.#state.colour]];
    for (let place = 0; place < songs.length; place++) {
      const at = project([axes[0][place], axes[1][place], axes[2]?.[place]]);
      if (camera.shows(at) && !this.#state.hiddenKinds.has(kinds[songs[place]])) yield [songs[place], at];
    }
  }

  get #size() {
    return { width: Math.max(this.#node.clientWidth, 100), height: Math.max(this.#node.clientHeight, 100) };
  }

  get #panels() {
    return this.#data.views[this.#state.view];
  }

  #panelAt(pixel) {
    return this.#panels.find(({ camera }) => camera.shows(pixel)) ?? this.#panels[0];
  }

  // Shares the plot among the panels, two in a row.
  #arrange(size) {
    const [columns, rows] = [Math.min(this.#panels.length, 2), Math.ceil(this.#panels.length / 2)];
    const [width, height] = [size.width / columns, size.height / rows];
    this.#panels.forEach(({ camera, name }, number) => {
      const above = name ? NAME_PIXELS : 0;
      camera.box = { left: (number % 2) * width, top: Math.floor(number / 2) * height + above, width, height: height - above };
    });
  }

  // Gives a trace for each colour that is shown, with the commonest underneath.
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
        customdata: songs,
        marker: { color: colours[kind], size: this.#dotSize(panel), opacity: panel.axes[2] ? 1 : 0.85 },
        unselected: { marker: { opacity: 0.18 } },
      }));
  }

  // Gives spokes from the chosen song to its neighbours. Plotly cannot dim points in 3D, so lit ones get rings.
  #marks(panel, number, chosen, lit) {
    const size = this.#dotSize(panel);
    const hub = panel.placeOf.has(chosen) ? [chosen] : [];
    const spokes = hub.length ? this.#data.neighbours[chosen].filter((song) => panel.placeOf.has(song)) : [];
    const trace = (songs) => this.#trace(panel, number, songs);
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
    return { x, y, ...where, mode: "markers", hoverinfo: "skip" };
  }

  #dotSize(panel) {
    const room = Math.min(1, Math.sqrt(Math.min(panel.camera.box.width, panel.camera.box.height) / 700));
    const size = clamp((60 * room) / panel.songs.length ** 0.3, 3, 11);
    return panel.axes[2] ? size / 2.5 : size;
  }

  #layout({ width, height }) {
    const layout = {
      width,
      height,
      paper_bgcolor: "#12151c",
      plot_bgcolor: "#12151c",
      margin: { l: 0, r: 0, t: 0, b: 0 },
      showlegend: false,
      hovermode: false,
      dragmode: false,
      annotations: [],
    };
    if (this.#state.view === "3d") {
      const [{ bounds, camera }] = this.#panels;
      const looks = { showticklabels: false, showspikes: false, zeroline: false, gridcolor: "#272e3d" };
      const [xaxis, yaxis, zaxis] = bounds.map((range) => ({ ...looks, title: { text: "" }, range: [...range] }));
      const [x, y, z] = camera.sides;
      const scene = { xaxis, yaxis, zaxis, aspectmode: "manual", aspectratio: { x, y, z }, camera: camera.pose() };
      return { ...layout, scene: { ...scene, dragmode: "turntable", hovermode: false } };
    }
    this.#panels.forEach(({ camera, name, stress }, number) => {
      const [{ box }, ranges, suffix] = [camera, camera.ranges(), axisName(number)];
      const across = [box.left / width, (box.left + box.width) / width];
      const up = [Math.max(0, 1 - (box.top + box.height) / height), 1 - box.top / height];
      layout[`xaxis${suffix}`] = { visible: false, range: ranges[0], domain: across, anchor: `y${suffix}` };
      layout[`yaxis${suffix}`] = { visible: false, range: ranges[1], domain: up, anchor: `x${suffix}` };
      if (!name) return;
      const where = { xref: "paper", yref: "paper", x: (across[0] + across[1]) / 2, y: up[1], xanchor: "center", yanchor: "bottom" };
      const text = `<b>${name}</b>  stress ${stress.toFixed(2)}`;
      layout.annotations.push({ ...where, text, showarrow: false, font: { color: "#e8ebf2", size: 14, family: "system-ui" } });
    });
    return layout;
  }
}

const axisName = (number) => (number ? number + 1 : "");
