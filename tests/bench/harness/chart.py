"""The chart of the gateways. It has no background, and its colours read on light and dark pages alike."""

from xml.sax.saxutils import escape

INK = "#767d86"
OURS = "#2f81f7"
THEIRS = "#8c959f"
LABELS = 150
BARS = 180
PANEL = 390
ROW = 21
TOP = 40
TITLE = "CPU for each request, as a multiple of nginx relaying the same bytes. Shorter is better."
CAPTIONS = {
    "small": "20 tokens, not streamed",
    "burst": "200 streamed tokens at once",
    "agent": "200 KB of history and 20 tools",
    "paced": "100 tokens, one every 20 ms",
}


def draw(ratios: dict[str, dict[str, float]]) -> str:
    """One panel for each workload, each on its own scale."""
    height = (len(ratios) + 2) * ROW
    shapes = [f'<text x="10" y="20" font-size="14">{TITLE}</text>']
    for index, (workload, caption) in enumerate(CAPTIONS.items()):
        shapes.append(f'<g transform="translate({10 + index % 2 * PANEL} {TOP + index // 2 * height})">')
        shapes.append(f'<text y="14"><tspan font-weight="bold">{workload}</tspan>: {caption}</text>')
        longest = max(row[workload] for row in ratios.values())
        for place, (name, row) in enumerate(ratios.items(), start=1):
            shapes.append(bar(name, row[workload], row[workload] / longest * BARS, place * ROW + 4))
        shapes.append("</g>")
    size = f'viewBox="0 0 {2 * PANEL + 10} {TOP + 2 * height}" width="{2 * PANEL + 10}"'
    style = f'font-family="system-ui, sans-serif" font-size="13" fill="{INK}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} {style}>'
    return "\n".join([head, f"<title>{TITLE}</title>", *shapes, "</svg>\n"])


def bar(name: str, value: float, length: float, top: int) -> str:
    ours = name.startswith("tolmach")
    return (
        f'<g fill="{OURS if ours else INK}">'
        f'<text x="{LABELS - 8}" y="{top + 12}" text-anchor="end">{escape(name)}</text>'
        f'<rect x="{LABELS}" y="{top}" width="{length:.1f}" height="15" rx="2" fill="{OURS if ours else THEIRS}"/>'
        f'<text x="{LABELS + length + 6:.1f}" y="{top + 12}">{value:.1f}×</text></g>'
    )
