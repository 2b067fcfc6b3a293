"""`accrete predict`: the papers' printed values, and the theory against long simulations."""

import math
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import integrate

from modelling import column, final_graph, flags, generate, predict, read_truth

STEPS = 200_000

# Tables 7 to 10, by the n and first w that they were worked out with. The rows are pro = 0.1, 0.5 and 0.9.
TABLES = {
    (6, 2): """0.0509 0.0277 0.0180 0.0129 0.0098 0.0078 0.0064 0.0053 0.0046 0.0039
               0.0932 0.0225 0.0082 0.0038 0.0020 0.0012 0.0007 0.0005 0.0003 0.0002
               0.4666 0.0502 0.0103 0.0030 0.0011 0.0005 0.0002 0.0001 0.0000 0.0000""",
    (7, 1): """0.2206 0.0728 0.0380 0.0240 0.0168 0.0125 0.0098 0.0079 0.0066 0.0055
               1.0000 0.2989 0.0590 0.0187 0.0077 0.0037 0.0020 0.0012 0.0007 0.0005
               1.0000 1.0000 0.2511 0.0398 0.0096 0.0030 0.0011 0.0005 0.0002 0.0001""",
    (8, 1): """0.3362 0.1035 0.0519 0.0319 0.0218 0.0160 0.0123 0.0098 0.0080 0.0067
               1.0000 1.0000 0.1645 0.0451 0.0165 0.0073 0.0036 0.0020 0.0012 0.0007
               1.0000 1.0000 0.6578 0.0968 0.0198 0.0058 0.0019 0.0008 0.0003 0.0001""",
    (9, 2): """0.1470 0.0708 0.0422 0.0282 0.0203 0.0154 0.0121 0.0098 0.0081 0.0068
               1.0000 0.4841 0.1149 0.0376 0.0151 0.0070 0.0036 0.0020 0.0012 0.0007
               1.0000 1.0000 0.8564 0.1374 0.0308 0.0087 0.0029 0.0011 0.0005 0.0002""",
}


@pytest.mark.parametrize(
    ("c", "p", "printed"),
    [(1, 0.1, 2.81), (1, 0.6, 2.59), (1, 0.9, 1.33), (1, 0.5, 2.67), (2, 0.5, 2), (3, 0.5, 1.33)],
)
def test_the_exponents_of_figures_1_and_2(accrete, c, p, printed):
    # The paper prints 2.583 as 2.59.
    tolerance = 0.01 if printed == 2.59 else 0.005
    assert predict(accrete, "evolving", m=6, c=c, p=p)["eq15_exponent"] == pytest.approx(
        printed, abs=tolerance
    )


@pytest.mark.parametrize(("size", "first"), TABLES)
def test_tables_7_to_10(accrete, size, first):
    for pro, row in zip((0.1, 0.5, 0.9), TABLES[size, first].splitlines(), strict=True):
        eq8 = column(predict(accrete, "web", pro=pro, size=size, steps=1000)["size_at_least"], "size", "eq8")
        agrees = [eq8[first + i] for i in range(10)] == pytest.approx(list(map(float, row.split())), abs=1e-4)
        assert agrees == ((size, pro) != (8, 0.9)), "only the last row of Table 9 is not Eq. 8"


@pytest.mark.parametrize(("m", "c", "p"), [(6, 1, 0.1), (6, 3, 0.5), (4, 0, 0.3), (6, 1, 0.9)])
def test_eq_11_14_and_15(accrete, m, c, p):
    answer = predict(accrete, "evolving", m=m, c=c, p=p)
    denominator = (1 - p) * (2 * m + 1) + p - 2 * c
    a, b = m * (1 - p) / denominator, m / denominator
    eq11, eq14, eq15 = (column(answer["degree"], "degree", key) for key in ("eq11", "eq14", "eq15"))
    assert answer["degree_at_least"][0]["eq11"] == pytest.approx(1, abs=1e-9)
    assert eq11[0] == pytest.approx(2 * c / (1 + b) * eq11[1], rel=1e-9)
    for k in range(1, 20):
        inflow = (a * (k - 1) + b) * eq11[k - 1] + 2 * c * eq11[k + 1] + (k == m)
        assert eq11[k] == pytest.approx(inflow / (1 + a * k + b + 2 * c), rel=1e-9)

    def integral(k, power):
        return integrate.quad(
            lambda z: math.exp(-2 * c * z / a), 0, 1, weight="alg", wvar=(k + b / a - 1, power), epsabs=0
        )[0]

    for k in (0, 3, 20):
        assert eq14[k] == pytest.approx(integral(k, 1 / a) / integral(0, 1 / a - 1), rel=1e-6)
    # Eq. 14 solves Eq. 11 from m on, up to a factor, and not below.
    ratios = {k: eq14[k] / eq11[k] for k in eq11 if eq11[k] > 0}
    assert all(ratios[k] == pytest.approx(ratios[m], rel=1e-8) for k in ratios if k >= m)
    assert eq14[m - 1] != pytest.approx(ratios[m] * eq11[m - 1], rel=0.01)
    assert eq15[1000] == pytest.approx(eq14[1000], rel=0.03)


def test_without_removals_and_chance_both_equations_have_a_closed_form(accrete):
    # Attachment by k + 1 gives the Yule–Simon law, with the exponent 2 + 1/m.
    rows = predict(accrete, "evolving", m=2, c=0, p=0)["degree_at_least"]
    for row in rows[2:]:
        k = row["degree"]
        law = math.exp(math.lgamma(k + 1) + math.lgamma(5.5) - math.lgamma(3) - math.lgamma(k + 3.5))
        assert (row["process"], row["eq11"]) == pytest.approx((law, law), rel=1e-9)


def test_eq_12_and_13(accrete):
    answer = predict(accrete, "web", **{"pro": 0.2, "pro_inside": 0.5, "links": 2, "size": 4, "lambda": 1.5})
    mean = 2 * (2 + 0.2 * 5) / 1.6
    exponent = (mean + 1 + 1.5) * 1.6 / (0.8 * 0.5 * 2)
    assert answer["eq12_exponent"] == pytest.approx(exponent)
    for c, value in column(answer["degree_at_least"], "degree", "eq12").items():
        assert value == pytest.approx((2.5 / (c + 1.5)) ** exponent, rel=1e-9, abs=0)
    for c, value in column(answer["degree"], "degree", "eq13").items():
        assert value == pytest.approx(exponent * 2.5**exponent / (c + 1.5) ** (1 + exponent), rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("model", "options", "undefined"),
    [
        ("evolving", {"p": 1, "c": 0}, "eq15_exponent"),
        ("evolving", {"p": 0.95}, "eq11_a"),
        ("evolving", {"c": 5}, "process_exponent"),
        ("web", {"pro": 0}, "corrected_size_exponent"),
        ("web", {"pro": 1}, "corrected_degree_exponent"),
        ("web", {"pro_inside": 0}, "eq12_exponent"),
        ("web", {"lambda": -3}, "eq12_exponent"),
    ],
)
def test_an_equation_without_a_meaning_is_left_out(accrete, tmp_path, model, options, undefined):
    assert predict(accrete, model, **options)[undefined] is None
    assert ElementTree.fromstring(accrete("predict", model, *flags(plot="-", **options)).stdout).tag.endswith(
        "svg"
    )
    trace = accrete("generate", model, *flags(steps=50, **options)).stdout
    text = accrete("predict", model, "-", *flags(plot=tmp_path / "plot.svg", **options), stdin=trace).stdout
    for output in (text, (tmp_path / "plot.svg").read_text()):
        assert "nan" not in output and "inf" not in output


@pytest.mark.parametrize("removal", ["link", "pair"])
def test_long_runs_fit_the_equation_of_the_process_and_not_eq_11(accrete, tmp_path, removal):
    options = {"m": 3, "c": 1, "p": 0.3, "removal": removal}
    accrete("generate", "evolving", *flags(steps=STEPS, output=tmp_path / "trace", **options))
    answer = predict(accrete, "evolving", tmp_path / "trace", **options)
    assert answer["nodes"] == STEPS + 4
    assert answer["process_distance"] < 0.005
    assert answer["eq11_distance"] > 0.05


def test_measured_shares_and_distances_equal_a_recount(accrete, tmp_path):
    options = {"m": 2, "c": 1, "p": 0.5}
    accrete("generate", "evolving", *flags(steps=400, output=tmp_path / "trace", **options))
    degrees = np.array(
        [len(n) for n in final_graph(generate(accrete, "evolving", steps=400, **options)).values()]
    )
    assert 0 in degrees and degrees.max() <= 20
    answer = predict(accrete, "evolving", tmp_path / "trace", **options)
    for row in answer["degree"]:
        assert row["measured"] == pytest.approx(np.mean(degrees == row["degree"]))
    gaps = [abs(np.mean(degrees >= row["degree"]) - row["process"]) for row in answer["degree_at_least"]]
    assert answer["process_distance"] == pytest.approx(max(gaps))


def tail_exponent(values, first, shift=0.0):
    """Hill's estimator, which shares nothing with the program's."""
    values = np.array(values)
    return 1 / np.mean(np.log((values[values >= first] + shift) / (first + shift - 0.5)))


def test_theorems_1_and_2_against_a_long_run(accrete, tmp_path):
    options = {"pro": 0.1, "size": 6, "truth": tmp_path / "truth"}
    accrete("generate", "web", *flags(steps=STEPS, output=tmp_path / "trace", **options))
    answer = predict(accrete, "web", tmp_path / "trace", **options)
    assert answer["title"].endswith(f"steps = {STEPS}")

    assert (answer["eq8_exponent"], answer["corrected_size_exponent"]) == pytest.approx((1.5, 1.5 / 0.9))
    assert answer["measured_size_exponent"] == pytest.approx(1.5 / 0.9, abs=0.04)
    assert answer["corrected_size_distance"] < 0.01
    sizes = list(Counter(read_truth(tmp_path / "truth").values()).values())
    assert tail_exponent(sizes, 20) == pytest.approx(1.5 / 0.9, abs=0.1)

    assert answer["measured_mean_degree"] == pytest.approx(answer["mean_degree"], rel=0.01)
    assert answer["measured_degree_exponent"] == pytest.approx(answer["corrected_degree_exponent"], abs=0.2)
    assert answer["eq12_exponent"] > answer["measured_degree_exponent"] + 1.5


@pytest.mark.parametrize("shift", [-1.5, 4])
def test_lambda_moves_the_degree_exponent(accrete, tmp_path, shift):
    # With no new communities the model is linear preferential attachment, whose exponent is 2 + λ/k.
    options = {"pro": 0, "lambda": shift}
    accrete("generate", "web", *flags(steps=30_000, output=tmp_path / "trace", **options))
    answer = predict(accrete, "web", tmp_path / "trace", **options)
    assert answer["corrected_degree_exponent"] == pytest.approx(2 + shift / 3)
    assert answer["corrected_degree_distance"] < 0.01


def test_the_table_and_the_plot_show_measured_beside_theory(accrete, tmp_path):
    trace, plot = tmp_path / "trace", tmp_path / "plot.svg"
    accrete("generate", "evolving", "--steps", 3000, "--output", trace)
    lines = accrete("predict", "evolving", trace, "--plot", plot).stdout.splitlines()
    rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
    header = rows.index(["degree", "measured", "process", "Eq. 11", "Eq. 14", "Eq. 15"])
    degrees = predict(accrete, "evolving", trace)["degree"]
    assert list(map(float, rows[header + 2 + 6])) == pytest.approx(list(degrees[6].values()), rel=1e-4)

    picture = ElementTree.parse(plot).getroot()
    assert {"measured", "process", "Eq. 11", "Eq. 14", "Eq. 15"} <= set(picture.itertext())
    dots = picture.find(".//{*}g[@clip-path]/{*}path").get("d")
    seen = [(row["degree"], row["measured"]) for row in degrees[1:12] if row["measured"] > 0]
    places = np.array([dot.removesuffix("h0").split() for dot in dots.split("M")[1 : len(seen) + 1]], float)
    # Both axes are logarithmic, and y runs downwards.
    assert np.corrcoef(places[:, 0], np.log(seen)[:, 0])[0, 1] > 0.9999
    assert np.corrcoef(places[:, 1], np.log(seen)[:, 1])[0, 1] < -0.9999


def test_wrong_use_is_named(accrete, tmp_path):
    trace = tmp_path / "trace"
    trace.write_text("")
    assert "no nodes" in accrete("predict", "evolving", trace, status=1).stderr
    assert "no communities" in accrete("predict", "web", "--truth", trace, status=1).stderr
    assert "evolving or web" in accrete("predict", "planted", status=2).stderr
    assert "--c" in accrete("predict", "evolving", "--c", 6, status=2).stderr
    trace.write_text("a b\n")
    assert "same file" in accrete("predict", "web", trace, "--plot", trace, status=2).stderr
    assert trace.read_text() == "a b\n"
