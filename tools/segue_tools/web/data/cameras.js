// A camera is how one panel of the map has been moved and zoomed. It outlasts every redraw and change of size, since
// Plotly is only ever told where to look. Its `box` is the panel's place in the plot, in pixels.

const LEAST_ZOOM = 0.5;
const MOST_ZOOM = 200;
const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

class Camera {
  box;

  // `bounds` has the least and the greatest value on each axis.
  constructor(bounds) {
    this.sides = bounds.map(([low, high]) => high - low);
    this.middle = bounds.map(([low, high]) => (low + high) / 2);
    this.showAll();
  }

  showAll() {
    this.centre = this.middle;
    this.magnification = 1;
  }

  // Brings what lies at the pixel `from` to the pixel `to`, `factor` times as large.
  zoom(from, to, factor) {
    const held = this.placeAt(from);
    this.magnification = clamp(this.magnification * factor, LEAST_ZOOM, MOST_ZOOM);
    const now = this.placeAt(to);
    this.centre = this.centre.map((value, axis) => value + held[axis] - now[axis]);
  }

  shows([x, y]) {
    const { left, top, width, height } = this.box;
    return left <= x && x <= left + width && top <= y && y <= top + height;
  }
}

class FlatCamera extends Camera {
  drag(from, to) {
    this.zoom(from, to, 1);
  }

  // Gives a function from a place on the map to its pixel.
  projection() {
    const [scale, [x, y], { left, top, width, height }] = [this.#scale, this.centre, this.box];
    return (place) => [left + width / 2 + (place[0] - x) * scale, top + height / 2 - (place[1] - y) * scale];
  }

  placeAt([x, y]) {
    const [[left], [, top]] = this.ranges();
    return [left + (x - this.box.left) / this.#scale, top - (y - this.box.top) / this.#scale];
  }

  // Gives the range of each axis.
  ranges() {
    const halves = [this.box.width, this.box.height].map((pixels) => pixels / 2 / this.#scale);
    return this.centre.map((middle, axis) => [middle - halves[axis], middle + halves[axis]]);
  }

  get #scale() {
    return this.magnification * Math.min(this.box.width / this.sides[0], this.box.height / this.sides[1]);
  }
}

const FOCAL_LENGTH = 0.5 / Math.tan(Math.PI / 8); // in heights of the picture; Plotly's scenes span 45° from top to bottom
const RADIANS_A_PIXEL = 0.008;
const dotProduct = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

// It circles a centre, and stays upright. Its scene has the map's own units.
class SolidCamera extends Camera {
  showAll() {
    super.showAll();
    [this.turn, this.tilt] = [Math.PI / 4, 0.42];
  }

  // Gives a function from a place on the map to its pixel, which is NaN behind the camera.
  projection() {
    const [{ right, up, back }, eye, { width, height }] = [this.#directions, this.#eye, this.box];
    return (place) => {
      const seen = [place[0] - eye[0], place[1] - eye[1], place[2] - eye[2]];
      const depth = -dotProduct(seen, back);
      const scale = depth > 0 ? (FOCAL_LENGTH * height) / depth : NaN;
      return [width / 2 + dotProduct(seen, right) * scale, height / 2 - dotProduct(seen, up) * scale];
    };
  }

  drag(from, to) {
    this.turn -= (to[0] - from[0]) * RADIANS_A_PIXEL;
    this.tilt = clamp(this.tilt + (to[1] - from[1]) * RADIANS_A_PIXEL, -1.5, 1.5);
  }

  // Gives the place at this pixel that lies as far away as the centre.
  placeAt([x, y]) {
    const [{ right, up }, { width, height }] = [this.#directions, this.box];
    const units = this.#distance / (FOCAL_LENGTH * height);
    return this.centre.map((value, axis) => value + units * ((x - width / 2) * right[axis] - (y - height / 2) * up[axis]));
  }

  // Gives the camera as Plotly takes it, from the middle of the scene's box.
  pose() {
    const inScene = (place) => Object.fromEntries(this.middle.map((middle, axis) => ["xyz"[axis], place[axis] - middle]));
    return { eye: inScene(this.#eye), center: inScene(this.centre), up: { x: 0, y: 0, z: 1 } };
  }

  get #distance() {
    return (1.15 * FOCAL_LENGTH * Math.max(...this.sides) * Math.max(1, this.box.height / this.box.width)) / this.magnification;
  }

  get #directions() {
    const [sin, cos, rise, run] = [Math.sin(this.turn), Math.cos(this.turn), Math.sin(this.tilt), Math.cos(this.tilt)];
    return { right: [-sin, cos, 0], up: [-cos * rise, -sin * rise, run], back: [cos * run, sin * run, rise] };
  }

  get #eye() {
    return this.#directions.back.map((part, axis) => this.centre[axis] + part * this.#distance);
  }
}
