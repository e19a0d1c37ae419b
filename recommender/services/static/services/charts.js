// Draws with the Chart.js that the admin already serves.
(() => {
  const BLUE = [59, 130, 246];
  const RED = [239, 68, 68];
  const TEXT = "#7b8190"; // These two read on both the light and the dark theme.
  const GRID = "rgba(128, 128, 128, 0.2)";

  const colour = (rgb, alpha = 1) => `rgba(${rgb.join(",")},${alpha})`;
  const figure = (value) => Number(value.toPrecision(3)).toLocaleString("en");
  const axis = (title, ticks, rest) => ({
    title: { display: Boolean(title), text: title, color: TEXT },
    grid: { color: GRID },
    ticks: { color: TEXT, ...ticks },
    ...rest,
  });
  const shared = { animation: false, maintainAspectRatio: false };

  function drawMap(canvas, points) {
    const most = (key) => Math.max(...points.map((point) => point[key]), 1e-9);
    const [callers, sensitivity] = [most("callers"), most("sensitivity")];
    const tint = (point) =>
      BLUE.map((part, at) => part + ((RED[at] - part) * point.sensitivity) / sensitivity);
    const names = {
      id: "names",
      afterDatasetsDraw({ ctx, scales }) {
        Object.assign(ctx, { fillStyle: TEXT, textAlign: "center" });
        const taken = [];
        for (const point of points.filter((each) => each.named)) {
          const x = scales.x.getPixelForValue(point.x);
          const y = scales.y.getPixelForValue(point.y);
          const crowded = taken.some(([a, b]) => Math.abs(a - x) < 60 && Math.abs(b - y) < 14);
          taken.push([x, y]);
          ctx.fillText(point.label, x, y + (crowded ? 27 : -18));
        }
      },
    };
    new Chart(canvas, {
      type: "bubble",
      data: {
        datasets: [{
          data: points.map((point) => ({ ...point, r: 2 + 11 * Math.sqrt(point.callers / callers) })),
          backgroundColor: points.map((point) => colour(tint(point), 0.55)),
          borderColor: points.map((point) => colour(tint(point))),
        }],
      },
      plugins: [names],
      options: {
        ...shared,
        scales: {
          x: axis("Longitude", { stepSize: 60 }, { min: -180, max: 180 }),
          y: axis("Latitude", { stepSize: 30 }, { suggestedMin: -60, suggestedMax: 75 }),
        },
        onClick: (_, [hit]) => {
          if (hit) location.assign(canvas.dataset.link + encodeURIComponent(points[hit.index].member));
        },
        plugins: {
          legend: { display: false },
          tooltip: {
            callbacks: {
              label: ({ raw }) =>
                `${raw.label}: ${raw.callers} callers, sensitivity ${figure(100 * raw.sensitivity)}%`,
            },
          },
        },
      },
    });
  }

  // A row is a label, a value, the two ends of its range, and whether it is sensitive.
  function drawRanges(canvas, { rows, unit, dot, bar }) {
    canvas.parentElement.style.height = `${100 + 24 * rows.length}px`;
    const dots = (label, sensitive, style) => ({
      type: "line",
      label,
      data: rows.map((row) => (row[4] === sensitive ? row[1] : null)),
      showLine: false,
      pointRadius: 5,
      ...style,
    });
    const datasets = [
      dots(dot, false, { backgroundColor: colour(BLUE) }),
      dots("Sensitive", true, { backgroundColor: colour(RED), pointStyle: "triangle", pointRadius: 7 }),
      { label: bar, data: rows.map((row) => row.slice(2, 4)), backgroundColor: colour(BLUE, 0.3), barThickness: 8 },
    ].filter((dataset) => dataset.data.some((value) => value !== null));
    const shortened = (at) => {
      const [text, room] = [rows[at][0].replace(/^https?:\/\//, ""), canvas.clientWidth < 500 ? 18 : 36];
      return text.length > room ? `${text.slice(0, room - 1)}…` : text;
    };
    const roundTicks = (value) => (/^0?\.?0*[125]0*$/.test(String(+value.toPrecision(6))) ? figure(value) : null);
    new Chart(canvas, {
      type: "bar",
      data: { labels: rows.map((row) => row[0]), datasets },
      options: {
        ...shared,
        indexAxis: "y",
        interaction: { mode: "index", axis: "y", intersect: false },
        scales: {
          x: axis(unit === "s" ? "Seconds" : unit, { callback: roundTicks, maxRotation: 0 }, {
            type: "logarithmic",
            min: Math.min(...rows.map((row) => row[2])) / 1.5,
            max: Math.max(...rows.map((row) => row[3])) * 1.5,
          }),
          y: axis("", { autoSkip: false, callback: shortened }),
        },
        plugins: {
          legend: { labels: { color: TEXT, usePointStyle: true } },
          tooltip: {
            filter: ({ raw }) => raw !== null,
            callbacks: {
              label: ({ dataset, raw }) => `${dataset.label}: ${[raw].flat().map(figure).join(" to ")} ${unit}`,
            },
          },
        },
      },
    });
  }

  for (const [id, draw] of Object.entries({ map: drawMap, ranges: drawRanges })) {
    const canvas = document.getElementById(id);
    if (canvas) draw(canvas, JSON.parse(document.getElementById(`${id}-data`).textContent));
  }
})();
