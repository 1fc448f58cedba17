"""What only a browser shows of the memory pictures: hovering, playing, themes and names that stay text."""

import passes
from workbench.resolver import Resolver

CONVOLUTION = "?example=one-convolution&at=2.1&tab=memory"
NAMES = ("<script>alert(1)</script>", '"]};')


def point_at(workbench, side, cell):
    """Moves the mouse to a cell as Plotly drew it, which shows that the script's geometry agrees."""
    box = workbench.page.locator(f".side.{side} .trace.bars .point").nth(cell).bounding_box()
    workbench.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def readouts(workbench):
    return workbench.expect(".readout code:visible")


def test_hovering_works_out_both_addresses_without_the_server(visit):
    workbench = visit(CONVOLUTION)
    workbench.expect(".trace.bars .point").to_have_count(72 + 128)
    held_back = []
    workbench.page.route("**/*", lambda route: held_back.append(route))
    point_at(workbench, "before", 69)
    both = [
        "(0, 17, 0, 1) at 0*72 + 17*4 + 0*2 + 1 = 69",
        "(0, 17, 0, 1) at 0*128 + 1*64 + 0*32 + 1*16 + 1 = 81",
    ]
    readouts(workbench).to_have_text(both)
    workbench.expect(".cursor:visible").to_have_count(2)
    point_at(workbench, "after", 127)
    readouts(workbench).to_have_text(["no such element", "slot 127: padding"])
    for route in held_back:
        route.continue_()
    workbench.page.unroute("**/*")

    point_at(workbench, "after", 1)
    workbench.page.mouse.down()
    workbench.page.mouse.up()
    workbench.expect("input[name=element]").to_have_value("0,1,0,0")
    workbench.page.fill("input[name=element]", "0,17,0,1")
    workbench.page.mouse.move(0, 0)
    workbench.press("Enter")
    readouts(workbench).to_have_text(both)


def test_the_loops_walk_over_the_map_until_the_next_step(visit):
    workbench = visit("?example=tiled-kernel&at=2.1&tab=loops")
    for _ in range(6):
        workbench.page.click(".one-turn")
    workbench.expect(".counter").to_have_text(["5", "1", "1"])
    readouts(workbench).to_have_text(["(0, 0, 5) at 5 = 5", "(0, 0, 5) at 1*4 + 1 = 5"])
    workbench.page.click(".play")
    workbench.expect(".side.after .trail > div:nth-child(9)").to_be_attached()
    workbench.press("ArrowRight")
    workbench.expect(".counter").to_have_text([""] * 5)
    workbench.expect(".playing, .trail > div").to_have_count(0)


def test_the_explorer_slides_over_a_large_tensor_and_follows_the_theme(visit):
    workbench = visit("?example=one-convolution").click("#open-formats")
    workbench.page.fill("[name=explore-shape]", "32,3,224,224")
    workbench.press("Enter")
    workbench.expect(".explorer .cards").to_contain_text("[32,1,224,224,16]")
    workbench.click(".side.after .slice-track")
    workbench.expect(".side.after .readout .chosen").to_contain_text("(1")
    workbench.expect(".ytick text >> nth=0").to_have_css("fill", "rgb(95, 107, 128)")
    workbench.click("#switch-theme")
    workbench.expect(".ytick text >> nth=0").to_have_css("fill", "rgb(154, 165, 184)")
    for _ in range(2):
        workbench.page.fill("[name=explore-shape]", "7,7")
        workbench.click("button:text-is('A bias')").expect("[name=explore-shape]").to_have_value("20")
    workbench.press("Escape")
    workbench.expect(".explorer").to_have_count(0)


def test_names_from_a_file_stay_text(visit, tmp_path):
    kernel = passes.KernelBuilder({"<b>x</b>": 2, NAMES[1]: 3, "z": 4})
    load = kernel.op("Load", kernel.data("x"), name=NAMES[0])
    passes.save(kernel.output("y", kernel.op("Store", load)), tmp_path / "names.json")
    resolver = Resolver([tmp_path / "names.json"], "tile-split{axis=z}")
    workbench = visit(f"?at=1.1&node={load.id}&tab=axis-tree", resolver)
    workbench.expect("#axis-tree-tab .after h3").to_contain_text(NAMES[0])
    workbench.expect(".after .annotation-text").to_contain_text(["<b>x</b>", NAMES[1]])
    workbench.open_tab("loops")
    workbench.expect(".after .loop-nest").to_contain_text(f"for {NAMES[1]} < 3")
    workbench.expect("#inspector script").to_have_count(0)


def test_a_long_sum_is_shown_whole(visit):
    workbench = visit("?explore=1&explore-shape=32,17,224,224&element=31,16,223,223&checks=off")
    workbench.page.set_viewport_size({"width": 950, "height": 720})
    line = workbench.page.locator(".explorer .after .readout .chosen")
    assert line.evaluate(
        "line => [line.scrollWidth - line.clientWidth, line.scrollHeight - line.clientHeight]"
    ) == [0, 0]


def test_a_slot_that_is_visited_again_grows_no_paler(visit):
    workbench = visit("?example=sum-of-squares&tab=loops&checks=off").click(".one-turn").click(".one-turn")
    workbench.expect(".trail > div >> nth=0").to_have_css("opacity", "1")
    workbench.expect(".trail >> nth=0").to_have_css("opacity", "0.6")
