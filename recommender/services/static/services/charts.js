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

  // A line has a label, the number of its colour, and points of Unix time and seconds.
  function drawLines(canvas, lines) {
    const clock = (seconds) => new Date(1000 * seconds).toISOString().slice(11, 16);
    const datasets = lines.map(({ label, colour: number, points }) => {
      const swatch = getComputedStyle(document.querySelector(`.rs-swatch.rs-series-${number}`));
      return {
        label,
        data: points.map(([x, seconds]) => ({ x, y: seconds === null ? null : 1000 * seconds })),
        borderColor: swatch.backgroundColor,
        backgroundColor: swatch.backgroundColor,
        borderWidth: 2,
        pointRadius: 1.5,
      };
    });
    new Chart(canvas, {
      type: "line",
      data: { datasets },
      options: {
        ...shared,
        interaction: { mode: "nearest", intersect: false },
        scales: {
          x: axis("Time (UTC)", { callback: clock, maxRotation: 0 }, { type: "linear", bounds: "data" }),
          y: axis("Milliseconds", {}, { beginAtZero: true }),
        },
        plugins: {
          legend: { display: false },
          tooltip: {
            callbacks: {
              title: ([{ raw }]) => `${clock(raw.x)} UTC`,
              label: ({ dataset, raw }) => `${dataset.label}: ${figure(raw.y)} ms`,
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

  for (const [id, draw] of Object.entries({ lines: drawLines, ranges: drawRanges })) {
    const canvas = document.getElementById(id);
    if (canvas) draw(canvas, JSON.parse(document.getElementById(`${id}-data`).textContent));
  }

  for (const button of document.querySelectorAll("[data-copy]")) {
    // Browsers offer the clipboard only over HTTPS or on localhost. A click selects the link anyway.
    button.hidden = !navigator.clipboard;
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(button.dataset.copy);
      button.textContent = "Copied";
    });
  }
})();
