// Filters the list of recent events. Each <select> is named after a data- attribute in the rows.

const form = /** @type {HTMLFormElement} */ (document.getElementById("filters"));
const search = /** @type {HTMLInputElement} */ (form.elements.namedItem("search"));
const shown = /** @type {HTMLElement} */ (document.getElementById("shown"));
const selects = [...form.querySelectorAll("select")];
const rows = [...document.querySelectorAll("#events tbody tr")];

/**
 * @param {Element} row
 * @param {HTMLSelectElement} select
 */
function valuesOf(row, select) {
  return [...row.querySelectorAll(`[data-${select.name}]`)].map((cell) => cell.textContent);
}

/** @param {Element} row */
function passes(row) {
  const text = row.textContent.toLowerCase();
  const words = search.value.toLowerCase().split(/\s+/);
  return (
    words.every((word) => text.includes(word)) &&
    selects.every((select) => !select.value || valuesOf(row, select).includes(select.value))
  );
}

function filter() {
  const hidden = rows.filter((row) => row.toggleAttribute("hidden", !passes(row)));
  const count = rows.length - hidden.length;
  shown.textContent = count ? `Showing ${count} of ${rows.length}` : "No recent event matches";
}

/** @param {HTMLSelectElement} select */
function wire(select) {
  const links = [...document.querySelectorAll(`a[data-${select.name}]`)];
  const values = [
    ...links.map((link) => link.textContent),
    ...rows.flatMap((row) => valuesOf(row, select)),
  ];
  select.append(
    new Option("All", ""),
    ...[...new Set(values)].sort().map((value) => new Option(value, value)),
  );
  for (const link of links) {
    link.addEventListener("click", () => {
      form.reset();
      select.value = link.textContent;
      filter();
    });
  }
}

selects.forEach(wire);
form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
// The controls get their defaults back only after this event.
form.addEventListener("reset", () => setTimeout(filter));
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !form.contains(document.activeElement)) {
    event.preventDefault();
    search.focus();
  }
});
form.hidden = false;
filter();
