"""The page of a recovery study."""

from cuefit.inference.recovery import Recovery
from cuefit.report.page import Block, Location, Plot, Section, write_page
from cuefit.report.plots.recovery import MOST_PANELS, confusion_chart, parameter_charts, power_chart
from cuefit.report.tables import Table, spaced

TRADE_OFF = 0.7


def write_recovery(recovery: Recovery, path: Location, *, figures: Location | None = None) -> None:
    """Write the page of a recovery study, which begins with what the design can tell apart.

    Parameters
    ----------
    recovery
        What `cuefit.inference.recover` returned.
    path
        The HTML file to write.
    figures
        A folder in which to save each figure as an SVG file too.
    """
    summary: list[Block] = [f"{recovery.headline}.", Table(spaced(recovery.summary), digits=2)]
    sections = [Section("Summary", [*summary, *recovery.notes()])]
    if len(recovery.models) > 1:
        sections += [_selection(recovery), _power(recovery)]
    sections += [_parameters(recovery, model) for model in recovery.parameters["model"].unique()]
    lead, alarm = recovery.conclusion, bool(recovery.confused)
    write_page(path, "Recovery of simulated data", sections, lead, alarm, figures=figures)


def _selection(recovery: Recovery) -> Section:
    trust = "How far to trust a winner, if all models are equally likely beforehand."
    plots = [
        Plot(confusion_chart(recovery), "How often each model wins on each model's data."),
        Plot(confusion_chart(recovery, inverse=True), trust),
    ]
    return Section("Model recovery", plots)


def _power(recovery: Recovery) -> Section:
    captions = {
        "trials": "The chance of naming one person's model, by their trials, with 95% intervals.",
        "participants": "The chance that a model is best for more people than each rival, by sign "
        "tests at 5%.",
    }
    return Section(
        "Power", [Plot(power_chart(recovery, by), text) for by, text in captions.items()]
    )


def _parameters(recovery: Recovery, model: str) -> Section:
    table, pairs = (
        each[each["model"] == model].drop(columns="model")
        for each in (recovery.parameters, recovery.trade_offs)
    )
    # Two shares of one total are one parameter, and no finding.
    pairs = pairs[pairs["correlation"].abs().between(TRADE_OFF, 1 - 1e-9)]
    caption = "Each estimate against the value that generated its data. Triangles lie further out."
    if len(table) > MOST_PANELS:
        caption += f" The first {MOST_PANELS} parameters are shown."
    blocks: list[Block] = [
        caption,
        *map(Plot, parameter_charts(recovery, model)),
        Table(spaced(table)),
    ]
    if len(pairs):
        blocks.append(
            Table(pairs, f"Trade-offs: errors with a rank correlation over {TRADE_OFF}", 2)
        )
    return Section(f"Parameters of {model}", blocks)
