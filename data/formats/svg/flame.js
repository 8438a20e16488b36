// Zooms and searches the flame graph that write.c puts around it. Names reach it only as the text
// of elements, and leave it only through textContent.
"use strict";
(() => {
    const svg = document.documentElement;
    const { margin, span, letter } = Object.fromEntries(
        Object.entries(svg.dataset).map(([key, value]) => [key, Number(value)]));
    const status = document.getElementById("status");
    const names = [...document.querySelectorAll("#labels > g")].map(
        (list) => [...list.children].map((label) => label.textContent));
    const boxes = [...document.querySelectorAll("#boxes > g")].map((group) => {
        const [title, rect, text] = group.children;
        const [start, width, row, name, length] = group.dataset.box.split(" ").map(Number);
        const sought = [...title.textContent].slice(0, length).join("").toLowerCase();
        return { group, rect, text, start, width, row, sought, labels: names[name],
                 fill: rect.getAttribute("fill") };
    });
    const everything = { start: 0, width: 1, row: -1 };
    const holds = (outer, inner) => {
        const middle = inner.start + inner.width / 2;
        return outer.row <= inner.row && middle >= outer.start && middle < outer.start + outer.width;
    };

    function zoom(to) {
        for (const box of boxes) {
            const inside = holds(to, box), below = !inside && holds(box, to);
            box.group.style.display = inside || below ? "" : "none";
            box.group.style.opacity = below ? 0.55 : "";
            const x = margin + (below ? 0 : (box.start - to.start) / to.width * span);
            const width = below ? span : box.width / to.width * span;
            box.rect.setAttribute("x", x);
            box.rect.setAttribute("width", width);
            box.text.setAttribute("x", x + 3);
            box.text.textContent =
                box.labels.find((label) => [...label].length * letter <= width - 6) ?? "";
        }
    }

    // Time below two matches counts once.
    function search(text) {
        const words = text.toLowerCase().split(" ").filter(Boolean);
        const found = new Set(boxes.filter(
            (box) => words.length && words.every((word) => box.sought.includes(word))));
        for (const box of boxes)
            box.rect.setAttribute("fill", found.has(box) ? "#e58ae0" : box.fill);
        let share = 0, end = 0;
        for (const box of [...found].sort((a, b) => a.start - b.start)) {
            share += Math.max(box.start + box.width - Math.max(box.start, end), 0);
            end = Math.max(end, box.start + box.width);
        }
        status.textContent = words.length ? `Found: ${(share * 100).toFixed(1)}%`
                                          : "Click a box to zoom, and the background to go back";
    }

    const field = document.createElementNS("http://www.w3.org/1999/xhtml", "input");
    Object.assign(field, { id: "search", type: "search", placeholder: "Search" });
    field.style.cssText = "box-sizing: border-box; width: 100%";
    field.addEventListener("input", () => search(field.value));
    const holder = document.createElementNS(svg.namespaceURI, "foreignObject");
    for (const [key, value] of Object.entries({ x: margin + span - 220, y: 4, width: 220, height: 26 }))
        holder.setAttribute(key, value);
    holder.append(field);
    svg.append(holder);
    document.getElementById("boxes").style.cursor = "pointer";
    svg.addEventListener("click", (event) => {
        if (event.target !== field)
            zoom(boxes.find((box) => box.group === event.target.parentNode) ?? everything);
    });
    document.addEventListener("keydown", (event) => event.key === "Escape" && zoom(everything));
    search("");
})();
