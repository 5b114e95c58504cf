"""Draws the warehouse in astar_planner/demo_map. Run it again after changing the layout."""

from pathlib import Path

from PIL import Image, ImageDraw

FOLDER = Path(__file__).parents[1] / "astar_planner" / "demo_map"
CELLS_A_METRE = 20
WIDTH, HEIGHT, YARD = 32, 19, 0.5  # metres; the yard is the unknown strip outside the walls
FREE, UNKNOWN, OCCUPIED = 254, 205, 0

image = Image.new("L", (WIDTH * CELLS_A_METRE, HEIGHT * CELLS_A_METRE), UNKNOWN)
pen = ImageDraw.Draw(image)


def pixels(x: float, y: float, width: float, depth: float) -> list[int]:
    edges = (x + YARD, HEIGHT - YARD - y - depth, x + YARD + width, HEIGHT - YARD - y)
    left, top, right, bottom = (round(edge * CELLS_A_METRE) for edge in edges)
    return [left, top, right - 1, bottom - 1]


def fill(x: float, y: float, width: float, depth: float, grey: int = OCCUPIED) -> None:
    pen.rectangle(pixels(x, y, width, depth), fill=grey)


def outline(x: float, y: float, width: float, depth: float, inside: int = UNKNOWN) -> None:
    """A lidar sees the faces of a thing, and nothing of its inside."""
    pen.rectangle(pixels(x, y, width, depth), fill=inside, outline=OCCUPIED, width=2)


def draw_building() -> None:
    fill(-0.1, -0.1, 31.2, 18.2)
    fill(0.1, 0.1, 30.8, 17.8, FREE)
    outline(0, 13.5, 4.6, 4.5, FREE)  # charging room
    fill(4.5, 14.1, 0.1, 1.5, FREE)
    for y in (14.4, 15.2, 16.0, 16.8):
        fill(0.1, y, 0.25, 0.4)
    outline(0, 0, 4.6, 6.0, FREE)  # office
    fill(2.9, 5.9, 1.1, 0.1, FREE)
    for y in (0.9, 3.2):
        outline(0.1, y, 1.8, 0.8)
    outline(4.0, 0.5, 0.6, 2.4)
    for y in (7.4, 9.4, 11.4):  # packing benches
        outline(1.2, y, 2.4, 0.8)


def draw_racks() -> None:
    for y in (2.1, 5.3, 8.5, 11.7, 14.9):
        for x in (7.0, 16.1):
            for bay in range(3):
                outline(x + 2.3 * bay, y, 2.4, 1.1)
    for x, y in ((14.2, 13.3), (9.4, 10.2), (19.0, 6.7), (14.7, 4.2), (5.2, 11.9), (20.6, 0.6)):
        outline(x, y, 1.2, 0.8)  # pallets left in the aisles


def draw_docks() -> None:
    for x in (24.9, 29.0):
        for y in (4.4, 5.6, 6.8):
            outline(x, y, 1.2, 0.8)
    outline(29.4, 9.6, 0.9, 7.2)  # conveyor
    outline(25.6, 15.9, 3.9, 0.9)
    for x in (24.6, 27.1, 28.8):  # dock bumpers
        fill(x, 0.1, 0.2, 0.5)
    for y in (10.0, 13.4):  # columns
        pen.ellipse(pixels(25.6, y, 0.5, 0.5), fill=OCCUPIED)


if __name__ == "__main__":
    draw_building()
    draw_racks()
    draw_docks()
    image.save(FOLDER / "warehouse.png", optimize=True)
    (FOLDER / "warehouse.yaml").write_text(
        f"image: warehouse.png\nresolution: {1 / CELLS_A_METRE}\norigin: [{-YARD}, {-YARD}, 0.0]\n"
        "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )
