// Sorts and filters each table of pools. Without this script the tables are whole, and their controls hidden.
for (const box of document.querySelectorAll(".pools")) {
  const body = box.querySelector("tbody");
  const rows = [...body.rows];
  const [search, attention] = box.querySelectorAll("input");
  const total = rows.reduce((sum, row) => sum + (row.querySelectorAll("li").length || 1), 0);

  // A pool is shown if each word is in its name or in another of its row's cells.
  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    let shown = 0;
    for (const row of rows) {
      const [first, ...others] = row.cells;
      const rest = others.map(cell => cell.textContent).join(" ");
      const matches = name => words.every(word => `${name.textContent} ${rest}`.toLowerCase().includes(word));
      const members = [...first.querySelectorAll("li")];
      for (const member of members) member.hidden = !matches(member);
      const found = (members.length ? members : [first]).filter(matches).length;
      if (members.length) first.querySelector("details").open = found < members.length;
      row.hidden = !found || (attention.checked && !("attention" in row.dataset));
      if (!row.hidden) shown += found;
    }
    box.querySelector("output").value = `${shown} of ${total} shown`;
  };
  search.oninput = attention.oninput = filter;
  box.querySelector(".filter").hidden = false;
  filter();

  // Figures sort largest first, and words from A. A second click reverses that.
  const headers = [...box.querySelectorAll("th")];
  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    const figures = rows.some(row => "value" in row.cells[column].dataset);
    const compare = (a, b) => figures
      ? (a.dataset.value ?? 0) - (b.dataset.value ?? 0)
      : a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    button.onclick = () => {
      const descending = header.ariaSort ? header.ariaSort == "ascending" : figures;
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = descending ? "descending" : "ascending";
      body.append(...rows.toSorted((a, b) => compare(a.cells[column], b.cells[column]) * (descending ? -1 : 1)));
    };
  });
}
