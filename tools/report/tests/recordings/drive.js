// Uses the flame graph in the frame as a person would, and writes down what it shows after each step.
"use strict";

window.addEventListener("load", () => {
    const page = window[0].document;
    const section = /** @type {HTMLElement} */ (page.getElementById("time"));
    const search = /** @type {HTMLInputElement} */ (section.querySelector("input"));
    const buttons = () => Array.from(section.querySelectorAll("button"));
    /** @type {string[]} */
    const lines = [];

    /** @param {string} step */
    function note(step) {
        const frames = buttons().filter(button => button.matches(".frames *")).map(button => {
            const mark = button.classList.contains("match") ? "*" : "";
            return `${mark}${button.textContent} ${button.style.left}+${button.style.width}`;
        });
        const outputs = Array.from(section.querySelectorAll("output"), output => output.textContent);
        lines.push(`${step}: ${frames.join(", ")} | ${outputs.filter(Boolean).join(" | ")}`);
    }

    /** @param {string} label */
    function click(label) {
        buttons().find(button => button.textContent === label)?.click();
        note(label);
    }

    note("start");
    click("B::sort");
    search.value = "SORT";
    search.dispatchEvent(new Event("input"));
    click("Zoom out");
    lines.push(`images: ${page.images.length}`);
    document.body.textContent = lines.join("\n");
});
