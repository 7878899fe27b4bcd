
for (const list of document.querySelectorAll("details.items")) {
  list.addEventListener("input", () => {
    const text = list.querySelector("input").value.toLowerCase();
    const chosen = [...list.querySelectorAll("select")].filter((select) => select.value);
    let shown = 0;
    for (const row of list.querySelector("tbody").rows) {
      const fits = (select) => String(row.cells[select.value].classList.contains("wrong")) === select.dataset.wrong;
      const hasText = [...row.cells].some((cell) => cell.textContent.toLowerCase().includes(text));
      row.hidden = !(hasText && chosen.every(fits));
      shown += !row.hidden;
    }
    list.querySelector("output").value = `${shown} shown`;
  });
}
