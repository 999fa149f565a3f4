// Drawing one slice or polar map on a canvas.
"use strict";

// Each segment's inner and outer radius, and its first and last angle, anticlockwise from the lateral wall.
const SEGMENT_SHAPES = [[0.75, 6, 60], [0.5, 6, 60], [0.25, 4, 45], [0, 1, 0]].flatMap(([inner, count, first]) =>
  Array.from({ length: count }, (_, index) => {
    const [from, to] = [index, index + 1].map((step) => ((first + (step * 360) / count) * Math.PI) / 180);
    const [outer, middle] = [inner + 0.25, (from + to) / 2];
    const point = (radius, angle) => [radius * Math.cos(angle), -radius * Math.sin(angle)];
    const arc = (radius, angle, sweep) => `A${radius},${radius} 0 0 ${sweep} ${point(radius, angle)}`;
    const rim = `M${point(outer, from)} ${arc(outer, middle, 0)} ${arc(outer, to, 0)}`;
    const path = inner ? `${rim} L${point(inner, to)} ${arc(inner, from, 1)} Z` : rim;
    return { path, centre: point(inner && inner + 0.125, middle) };
  }),
);

const Painting = (() => {
  const POLAR_PIXELS = 320;
  const scratch = make("canvas");
  const WARM = [[0, 0, 0], [11, 58, 110], [106, 44, 145], [192, 57, 122], [240, 112, 42], [252, 196, 60], [255, 255, 255]];
  const [BLACK, WHITE] = [WARM[0], WARM.at(-1)];
  const scales = { Grey: ramp([BLACK, WHITE]), Inverse: ramp([WHITE, BLACK]), Colour: ramp(WARM) };

  // 256 opaque pixels that pass evenly through the stops.
  function ramp(stops) {
    const bytes = Array.from({ length: 256 }, (_, level) => {
      const place = (level / 255) * (stops.length - 1);
      const [from, to] = [stops[Math.floor(place)], stops[Math.ceil(place)]];
      return [...from.map((value, index) => value + (place % 1) * (to[index] - value)), 255];
    });
    return new Uint32Array(new Uint8ClampedArray(bytes.flat()).buffer);
  }

  // Fill the scratch canvas. `at` gives a pixel's place in `text`, or -1 for none.
  function colourIn(text, width, height, at, { low, high, scale }) {
    const image = new ImageData(width, height);
    const [pixels, colours, gain] = [new Uint32Array(image.data.buffer), scales[scale], 255 / (high - low)];
    for (let row = 0; row < height; row++) {
      for (let column = 0; column < width; column++) {
        const place = at(row, column);
        const level = clamp(Math.round((text.charCodeAt(place) - STUDY.zero - low) * gain), 0, 255);
        if (place >= 0) pixels[row * width + column] = colours[level];
      }
    }
    Object.assign(scratch, { width, height }).getContext("2d").putImageData(image, 0, 0);
  }

  function blank(canvas) {
    const { clientWidth: width, clientHeight: height } = canvas;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    return Object.assign(pen, { imageSmoothingQuality: "high", font: "12px system-ui, sans-serif" });
  }

  function write({ canvas }, pen, text, across, down) {
    pen.textAlign = ["left", "center", "right"][across];
    pen.textBaseline = ["top", "middle", "bottom"][down];
    const place = [4 + (across * (canvas.clientWidth - 8)) / 2, 4 + (down * (canvas.clientHeight - 8)) / 2];
    Object.assign(pen, { strokeStyle: "#000", lineWidth: 3, lineJoin: "round", fillStyle: "#a9c4dc" });
    pen.strokeText(text, ...place);
    pen.fillText(text, ...place);
  }

  // Returns where the picture lies on the canvas, as [left, top, width, height].
  function slice(tile, index, look) {
    const { canvas, block, plane } = tile;
    const { shape, text } = block.pixels;
    const [through, down, across] = plane.axes;
    const [height, width, strides] = [shape[down], shape[across], [shape[1] * shape[2], shape[2], 1]];
    const pen = blank(canvas);
    const sizes = [width * block.spacing[across], height * block.spacing[down]];
    const fit = look.zoom * Math.min(canvas.clientWidth / sizes[0], canvas.clientHeight / sizes[1]);
    const [wide, high] = sizes.map((size) => size * fit);
    const corner = [canvas.clientWidth / 2 + (look.pan[0] - 0.5) * wide, canvas.clientHeight / 2 + (look.pan[1] - 0.5) * high];
    if (index >= 0 && index < shape[through]) {
      const at = (row, column) =>
        index * strides[through] + row * strides[down] + (plane.mirrored ? width - 1 - column : column) * strides[across];
      colourIn(text, width, height, at, look);
      pen.drawImage(scratch, ...corner, wide, high);
    }
    write(tile, pen, tile.title, 0, 0);
    if (tile.labelled) {
      const [left, right] = plane.mirrored ? [...block.ends[across]].reverse() : block.ends[across];
      const [top, bottom] = block.ends[down];
      for (const label of [[left, 0, 1], [right, 2, 1], [top, 1, 0], [bottom, 1, 2]]) write(tile, pen, ...label);
    }
    write(tile, pen, `${index + 1}`, 2, 2);
    return [...corner, wide, high];
  }

  function polar(tile, look) {
    const { canvas, block } = tile;
    const [rings, sectors] = block.polar.shape;
    const at = (row, column) => {
      const [x, y] = [(2 * column + 1) / POLAR_PIXELS - 1, 1 - (2 * row + 1) / POLAR_PIXELS];
      const [radius, turn] = [Math.hypot(x, y), (Math.atan2(y, x) / (2 * Math.PI) + 1) % 1];
      return radius < 1 ? Math.floor(radius * rings) * sectors + Math.floor(turn * sectors) : -1;
    };
    colourIn(block.polar.text, POLAR_PIXELS, POLAR_PIXELS, at, look);
    const pen = blank(canvas);
    const radius = 0.44 * Math.min(canvas.clientWidth, canvas.clientHeight);
    pen.save();
    pen.transform(radius, 0, 0, radius, canvas.clientWidth / 2, canvas.clientHeight / 2);
    pen.drawImage(scratch, -1, -1, 2, 2);
    Object.assign(pen, { strokeStyle: "#0007", lineWidth: 1 / radius });
    for (const { path } of SEGMENT_SHAPES) pen.stroke(new Path2D(path));
    pen.restore();
    write(tile, pen, tile.title, 0, 0);
  }

  return { slice, polar };
})();
