// Draws `report`, the document of `hotbay bench --json`, with Apache ECharts. Its text is never taken as markup.
const HOTBAY = "#1f6fb5", PEER = "#9aa5b4", MISSED = "#c8552b", INK = "#1c2430";
const main = document.querySelector("main");

const number = value => value == null ? "–" : Number(value.toPrecision(3)).toLocaleString("en", {maximumSignificantDigits: 3});
const unitOf = result => result.unit.replace("us", "µs");
const caseOf = result => result.case + (result.emulated ? " (emulated)" : "");
const isMissed = result => result.target != null && result.ratio != null && result.ratio < result.target;

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), {textContent: text, className}));
}

function plot(labels, rowHeight, axis, series) {
  const box = add(main, "div");
  box.style.height = labels.length * rowHeight + 100 + "px";
  const chart = echarts.init(box, null, {renderer: "svg"});
  chart.setOption({
    animation: false,
    legend: {top: 8, selectedMode: false},
    grid: {left: 10, right: 60, top: 40, bottom: 30, containLabel: true},
    xAxis: {nameLocation: "middle", nameGap: 28, axisLabel: {formatter: number}, ...axis},
    yAxis: {type: "category", inverse: true, data: labels, axisTick: {show: false}, axisLabel: {color: INK, interval: 0}},
    series,
  });
  addEventListener("resize", () => chart.resize());
}

function plotTargets(results) {
  add(main, "h2", "Targets");
  add(main, "p", `${results.filter(result => !isMissed(result)).length} of ${results.length} measured targets are met.`);
  const dots = (name, color, wanted) => ({
    name, type: "scatter", symbolSize: 12, itemStyle: {color, opacity: 1},
    label: {show: true, color: INK, formatter: point => number(point.value[0])},
    data: results.flatMap((result, row) => isMissed(result) === wanted
      ? [{value: [result.ratio, row], label: {position: wanted ? "left" : "right"}}] : []),
  });
  plot(results.map(result => `${result.suite} ${caseOf(result)}`), 26, {type: "log", name: "ratio to the peer"}, [
    dots("Met", HOTBAY, false),
    dots("Missed", MISSED, true),
    {
      name: "Target", type: "scatter", symbol: "rect", symbolSize: [2, 20], itemStyle: {color: INK, opacity: 1},
      data: results.map((result, row) => [result.target, row]),
    },
  ]);
}

// A dot for the median, on a line from one quartile to the other.
function side(name, color, offset, points) {
  return {
    name, type: "custom", itemStyle: {color}, encode: {x: [1, 2, 3], y: 0}, data: points,
    renderItem: (_, api) => {
      const [[x, y], [low], [high]] = [1, 2, 3].map(column => api.coord([api.value(column), api.value(0)]));
      const row = y + offset;
      return {type: "group", children: [
        {type: "line", shape: {x1: low, x2: high, y1: row, y2: row}, style: {stroke: color, lineWidth: 3}},
        {type: "circle", shape: {cx: x, cy: row, r: 4.5}, style: {fill: color}},
        {type: "text", style: {x: high + 9, y: row, text: number(api.value(1)), verticalAlign: "middle", fill: INK, fontSize: 11}},
      ]};
    },
  };
}

function plotSuite(results) {
  const points = (median, quartiles) =>
    results.flatMap((result, row) => result[median] == null ? [] : [[row, result[median], ...result[quartiles]]]);
  const ours = points("hotbay", "hotbay_quartiles"), theirs = points("peer_value", "peer_quartiles");
  const medians = [...ours, ...theirs].map(point => point[1]);
  if (medians.length === 0) {
    return;
  }
  const wide = Math.max(...medians) > 50 * Math.min(...medians);
  const name = unitOf(results[0]) + (results[0].unit === "GB/s" ? ", more is better" : ", less is better");
  plot(results.map(caseOf), 30, wide ? {type: "log", name} : {type: "value", min: 0, name},
    [side("Hotbay", HOTBAY, -6, ours), side("Peer", PEER, 6, theirs)]);
}

function tabulate(results) {
  const table = add(add(main, "div", "", "scroll"), "table");
  const unit = unitOf(results[0]);
  const header = table.createTHead().insertRow();
  ["Case", "Peer", `Hotbay, ${unit}`, `Peer, ${unit}`, "Ratio", "Target", "Heap bytes"].forEach(title => add(header, "th", title));
  const figure = (median, quartiles) => median == null ? "–" : `${number(median)} (${quartiles.map(number).join("–")})`;
  const body = table.createTBody();
  for (const result of results) {
    const row = body.insertRow();
    [caseOf(result), result.peer, figure(result.hotbay, result.hotbay_quartiles),
      figure(result.peer_value, result.peer_quartiles), number(result.ratio)].forEach(text => add(row, "td", text));
    add(row, "td", number(result.target) + (isMissed(result) ? ", missed" : ""), isMissed(result) ? "missed" : "");
    add(row, "td", number(result.hotbay_heap_bytes == null ? null : Math.round(result.hotbay_heap_bytes)));
  }
  new Set(results.map(result => result.note)).forEach(note => note && add(main, "p", note, "note"));
}

for (const [name, value] of Object.entries(report.setting)) {
  add(document.getElementById("setting"), "dt", name);
  add(document.getElementById("setting"), "dd", value);
}
const targeted = report.results.filter(result => result.target != null && result.ratio != null);
if (targeted.length > 0) {
  plotTargets(targeted);
}
for (const suite of new Set(report.results.map(result => result.suite))) {
  const results = report.results.filter(result => result.suite === suite);
  add(main, "h2", suite);
  plotSuite(results);
  tabulate(results);
}
