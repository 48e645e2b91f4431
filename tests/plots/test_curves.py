import numpy as np
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from pedref import Axis, fit_curve, plots
from pedref.curves.diagnostics import q_statistics, residuals
from pedref.report import charts
from pedref.simulate import bilirubin_children
from pedref.simulate import testosterone_boys as boys_of

RNG = np.random.default_rng(0)
AGE = RNG.uniform(0, 18, 900)
VALUE = (20 + AGE) * RNG.lognormal(0, 0.2, 900)
CURVE = fit_curve(AGE, VALUE, analyte="cost in $ or $^{", unit="U/L")
SCORES = residuals(CURVE, AGE, VALUE)


def test_chart_draws_the_curves_own_centiles_and_leaves_labels_as_text():
    ax = plots.plot_centile_chart(CURVE, AGE, VALUE, probabilities=[0.05, 0.95], level=0.9, log=True)
    ax.figure.canvas.draw()
    ages, heights = ax.lines[1].get_data()
    assert_allclose(heights, CURVE.quantile(ages, 0.95)[:, 0])
    assert len(ax.collections[0].get_offsets()) == 900


def test_a_binned_chart_shows_no_single_child():
    (mesh,) = plots.plot_centile_chart(CURVE, AGE, VALUE, binned=True).collections
    assert mesh.get_array().min() >= 3
    assert not np.isin(mesh.get_coordinates(), np.r_[AGE, VALUE]).any()


def test_parameter_panels_show_the_table():
    ages, spread = plots.plot_parameters(CURVE)[1].lines[0].get_data()
    assert_allclose(spread, CURVE.table(ages).S)


def test_diagnostic_plots_show_every_group():
    assert len(plots.plot_worms(SCORES, groups=4)) == 4
    assert len(plots.plot_boxes(SCORES, groups=5).get_xticklabels()) == 5
    assert plots.plot_q_statistics(q_statistics(SCORES, groups=12)).images[0].get_array().shape == (4, 12)


def test_qq_plot_of_a_huge_sample_keeps_its_extremes():
    values = RNG.normal(size=50_000)
    drawn = plots.plot_qq(values).collections[0].get_offsets()[:, 1]
    assert len(drawn) <= 2000
    assert_allclose([drawn.min(), drawn.max()], [values.min(), values.max()])


def test_the_first_year_gets_room_only_where_the_curve_needs_it():
    children = bilirubin_children()
    jaundice = fit_curve(children.age, children.bilirubin)
    calm = fit_curve(children.age, np.random.default_rng(0).normal(140, 2, len(children)))
    shares = []
    for curve in (jaundice, calm):
        ax = plots.plot_centile_chart(
            curve, children.age, children.bilirubin, binned=True, ax=Figure().subplots()
        )
        birth, one, last = ax.xaxis.get_transform().transform([0, 1, 19])
        shares.append((one - birth) / (last - birth))
    assert shares[0] > 0.3 and shares[1] < 0.06


def test_a_chart_names_its_axis():
    heights = np.linspace(50, 180, 300)
    curve = fit_curve(
        heights, heights * np.random.default_rng(0).normal(1, 0.1, 300), axis=Axis("height", "cm")
    )
    assert plots.plot_centile_chart(curve, ax=Figure().subplots()).get_xlabel() == "Height (cm)"


def test_a_floor_in_one_panel_does_not_cut_off_the_next():
    boys = boys_of(1000)
    curve = fit_curve(boys.age, boys.testosterone.clip(lower=8), below=boys.testosterone < 8)
    figure = Figure()
    charts.centiles(figure, {"F": curve, "M": curve.rescaled(0, 30)}, {}, coverage=0.95, level=0.9)
    assert figure.axes[1].get_ylim()[1] > 30 * curve.quantile(18, 0.975).item()
