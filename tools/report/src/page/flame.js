// Draws the flame graphs, and zooms and searches them. Names reach the page only as text.
"use strict";

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {number} depth
 * @property {number} start The weight of all that lies to its left.
 * @property {number} weight
 */

/** In pixels. */
const ROW_HEIGHT = 18;
const NARROWEST = 1;
const NARROWEST_WITH_NAME = 24;

/**
 * @template {Element} T
 * @param {Element} section
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
function part(section, selector, type) {
    const found = section.querySelector(selector);
    if (!(found instanceof type)) {
        throw new Error(`The flame graph has no ${selector}`);
    }
    return found;
}

/**
 * @param {HTMLElement} section
 * @returns {Frame[]} In preorder.
 */
function readFrames(section) {
    const items = part(section, "template", HTMLTemplateElement).content.children;
    const names = Array.from(items, item => item.textContent || "");
    const nextStart = [0];
    return (section.dataset.frames || "").split(",").map(row => {
        const [depth, nameIndex, weight] = row.split(" ").map(Number);
        const start = nextStart[depth];
        nextStart[depth] = start + weight;
        nextStart[depth + 1] = start;
        return { name: names[nameIndex], depth, start, weight };
    });
}

/**
 * @param {number} bytes
 * @returns {string}
 */
function formatBytes(bytes) {
    const units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
    const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
    return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power]}`;
}

/**
 * A warm hue, which is the same for all methods of a class.
 * @param {string} name
 * @returns {number}
 */
function hue(name) {
    let hash = 0;
    for (const character of name.split("::")[0]) {
        hash = (hash * 31 + character.charCodeAt(0)) % 9973;
    }
    return 8 + hash % 44;
}

/**
 * Leaves out the package, so that a narrow frame shows what tells it from others.
 * @param {string} name
 * @returns {string}
 */
function shorten(name) {
    return name.replace(/^(?:[a-z_][a-z0-9_]*\.)+/, "");
}

class FlameGraph {
    /** @param {HTMLElement} section */
    constructor(section) {
        this.frames = readFrames(section);
        this.isInBytes = section.dataset.unit === "bytes";
        this.zoomed = this.frames[0];
        this.area = part(section, ".frames", HTMLElement);
        this.search = part(section, "input", HTMLInputElement);
        this.reset = part(section, ".reset", HTMLButtonElement);
        this.matches = part(section, ".matches", HTMLOutputElement);
        this.pointed = part(section, ".pointed", HTMLOutputElement);

        this.search.addEventListener("input", () => this.draw());
        this.reset.addEventListener("click", () => this.zoom(this.frames[0]));
        window.addEventListener("resize", () => this.draw());
    }

    /**
     * @param {number} weight
     * @returns {string}
     */
    formatWeight(weight) {
        const amount = this.isInBytes ? formatBytes(weight) : `${weight} ${weight === 1 ? "sample" : "samples"}`;
        return `${amount}, ${(100 * weight / this.frames[0].weight).toFixed(1)}%`;
    }

    /** @param {Frame} frame */
    point(frame) {
        this.pointed.textContent = `${this.formatWeight(frame.weight)}: ${frame.name}`;
    }

    /** @param {Frame} frame */
    zoom(frame) {
        this.zoomed = frame;
        this.draw();
        // The button that had the focus is gone. That of the frame comes right after those of its callers.
        const button = this.area.children[frame.depth];
        if (button instanceof HTMLElement) {
            button.focus({ preventScroll: true });
        }
    }

    /**
     * Shows the weight of the stacks that have a match. Each counts once, however many matches it has.
     * @returns {Set<Frame>}
     */
    findMatches() {
        const query = this.search.value.toLowerCase();
        const found = this.frames.filter(frame => query && frame.depth > 0 && frame.name.toLowerCase().includes(query));
        let weight = 0;
        let end = 0;
        for (const frame of found) {
            if (frame.start >= end) {
                weight += frame.weight;
                end = frame.start + frame.weight;
            }
        }
        this.matches.textContent = query && `Matched: ${this.formatWeight(weight)}`;
        return new Set(found);
    }

    draw() {
        const { zoomed } = this;
        const matches = this.findMatches();
        const pixelsPerWeight = this.area.clientWidth / zoomed.weight;
        const buttons = document.createDocumentFragment();
        let rows = 0;
        for (const frame of this.frames) {
            const start = Math.max(frame.start, zoomed.start);
            const end = Math.min(frame.start + frame.weight, zoomed.start + zoomed.weight);
            const pixels = (end - start) * pixelsPerWeight;
            if (pixels >= NARROWEST) {
                const button = this.newButton(frame, pixels >= NARROWEST_WITH_NAME);
                button.classList.toggle("match", matches.has(frame));
                button.style.left = `${100 * (start - zoomed.start) / zoomed.weight}%`;
                button.style.width = `${100 * (end - start) / zoomed.weight}%`;
                buttons.append(button);
                rows = Math.max(rows, frame.depth + 1);
            }
        }
        this.area.replaceChildren(buttons);
        this.area.style.height = `${rows * ROW_HEIGHT}px`;
        this.reset.disabled = zoomed.depth === 0;
        this.point(zoomed);
    }

    /**
     * @param {Frame} frame
     * @param {boolean} hasRoomForName
     * @returns {HTMLButtonElement}
     */
    newButton(frame, hasRoomForName) {
        const button = document.createElement("button");
        button.textContent = hasRoomForName ? shorten(frame.name) : "";
        button.title = `${frame.name}\n${this.formatWeight(frame.weight)}`;
        button.classList.toggle("caller", frame.depth < this.zoomed.depth);
        button.style.top = `${frame.depth * ROW_HEIGHT}px`;
        button.style.setProperty("--hue", String(hue(frame.name)));
        button.addEventListener("click", () => this.zoom(frame));
        button.addEventListener("pointerenter", () => this.point(frame));
        button.addEventListener("focus", () => this.point(frame));
        return button;
    }
}

for (const section of document.querySelectorAll("section.flame")) {
    if (section instanceof HTMLElement) {
        new FlameGraph(section).draw();
    }
}
