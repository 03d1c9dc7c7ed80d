"""Small files in the shape of real ones. Each has a twin: the same study, saved cleanly."""

from pathlib import Path

import numpy as np
import pytest

import pydistatis as pds

CASES = Path(__file__).with_name("cases")
# file, kind, options, twin
TWINS = [
    ("blocks_code_column.csv", "blocks", {}, "blocks_long.twin.csv"),
    ("blocks_serving_order.csv", "blocks", {}, "blocks_long.twin.csv"),
    ("blocks_two_names.csv", "blocks", {"columns": "Proever,Graan"}, "blocks_long.twin.csv"),
    ("blocks_attribute_wine.csv", "blocks", {}, "blocks_long.twin.csv"),
    ("blocks_suffix.csv", "blocks", {"widths": 2}, "blocks_suffix.twin.csv"),
    ("blocks_repeated_names.csv", "blocks", {}, "blocks_suffix.twin.csv"),
    ("blocks_stacked.csv", "blocks", {}, "blocks_suffix.twin.csv"),
    ("replicates.csv", "blocks", {}, "replicates.twin.csv"),
    ("replicates_factor.rds", "blocks", {}, "replicates.twin.csv"),
    ("cata_list.rds", "blocks", {"object": "cata", "table_axis": 0}, "cata_list.twin.rds"),
    ("rows_item_named_wine.csv", "sorting", {"table_axis": 0}, "drinks.twin.csv"),
    ("rows_item_named_wine_participant.csv", "sorting", {"table_axis": 0}, "drinks.twin.csv"),
    ("rows_card_named_notes.csv", "sorting", {"table_axis": 0}, "rows_card_named_notes.twin.csv"),
    ("last_item_total.csv", "sorting", {}, "last_item_total.twin.csv"),
    ("long_no_header.csv", "sorting", {"columns": "1,3,2"}, "cards.twin.csv"),
    ("qualtrics_three_headers.csv", "sorting", {"table_axis": 0}, "cards.twin.csv"),
    ("qualtrics_groups.csv", "sorting", {}, "qualtrics_groups.twin.csv"),
    ("unnamed_category.csv", "sorting", {}, "cards.twin.csv"),
    ("sorted_napping.csv", "sorting", {}, "sorted_napping.twin.csv"),
    ("covariate_row.csv", "sorting", {"drop": "Years of training"}, "covariate_row.twin.csv"),
    ("abandoned_participant.csv", "sorting", {"drop": "P5"}, "cards.twin.csv"),
    ("merged_groups.xlsx", "sorting", {}, "grains.twin.csv"),
    ("merged_assessors.xlsx", "sorting", {}, "grains.twin.csv"),
    ("r_latin1_v2.rda", "sorting", {}, "r_latin1_v2.twin.rda"),
    ("r_zstd.rds", "sorting", {}, "r_zstd.twin.rds"),
    ("ranks_in_rows.csv", "ranks", {"table_axis": 0}, "ranks_in_rows.twin.csv"),
    ("corr_diagonal_zero", "covariances", {"diagonal": 1}, "corr.twin"),
    ("corr_diagonal_nan", "covariances", {"diagonal": 1}, "corr.twin"),
    ("corr_diagonal_inf", "covariances", {"diagonal": 1}, "corr.twin"),
    (
        "region_missing_everywhere",
        "covariances",
        {"drop": "Rice"},
        "region_missing_everywhere.twin",
    ),
    ("nilearn_lower_vectors.npy", "distances", {"triangle": "lower"}, "distances.twin.csv"),
    ("condensed_rows.csv", "distances", {}, "distances.twin.csv"),
    ("phylip_titles.txt", "distances", {}, "distances.twin.csv"),
    ("phylip_wrapped.phy", "distances", {}, "distances.twin.csv"),
    ("phylip_spaces.phy", "distances", {}, "distances.twin.csv"),
    ("phylip_lower_numeric.phy", "distances", {}, "distances.twin.csv"),
    ("dist_folder", "distances", {}, "distances.twin.csv"),
    ("qiime_decimal_ids", "distances", {}, "distances.twin.csv"),
    ("r_Matrix.rds", "distances", {}, "r_Matrix.twin.rds"),
]
# These name their items otherwise than their twins do.
ITEMS = {
    "nilearn_lower_vectors.npy": list(range(6)),
    "condensed_rows.csv": list(range(6)),
    "phylip_spaces.phy": ["Oat", "Rye sp", "Rice", "Corn sp", "Teff", "Spelt sp"],
    "phylip_lower_numeric.phy": [str(k) for k in range(101, 107)],
    "qiime_decimal_ids": [f"555.000{k}" for k in range(101, 107)],
}


def read(name, kind, **options):
    return pds.read(
        CASES / name, kind, **options, **{"square": False} if kind == "distances" else {}
    )


def assert_twins(tables, name, kind, twin):
    expected = read(twin, kind, **{"table_axis": 0} if "cata" in twin else {})
    if name in ITEMS:
        assert list(tables.items) == ITEMS[name]
    else:
        assert sorted(tables.items) == sorted(expected.items)
        tables = tables.select(items=expected.items)
    np.testing.assert_allclose(tables.to_cube(), expected.to_cube(), atol=1e-12)


@pytest.mark.parametrize(("name", "kind", "options", "twin"), TWINS, ids=[x[0] for x in TWINS])
def test_with_its_options_a_case_is_its_twin(name, kind, options, twin):
    assert_twins(read(name, kind, **options), name, kind, twin)


NEEDING_OPTIONS = [x for x in TWINS if x[2] and "nilearn" not in x[0] and "cata" not in x[0]]


@pytest.mark.parametrize(
    ("name", "kind", "options", "twin"), NEEDING_OPTIONS, ids=[x[0] for x in NEEDING_OPTIONS]
)
def test_without_them_it_is_its_twin_or_the_advice_leads_there(
    following, name, kind, options, twin
):
    assert_twins(following(CASES / name, kind), name, kind, twin)


def test_similarity_ratings_are_not_mapped_inside_out():
    for kind, advice in (
        ("distances", "kind='covariances'.*diagonal="),
        ("covariances", "diagonal="),
    ):
        with pytest.raises(pds.InputError, match=advice):
            read("similarity_ratings.csv", kind)
    tables = read("similarity_ratings.csv", "covariances", diagonal=9)
    expected = read("similarity_ratings.twin.csv", "distances")
    np.testing.assert_allclose(
        tables.cross_products("mfa"), expected.cross_products("mfa"), atol=1e-12
    )


def test_the_side_tables_of_a_cube_are_not_fitted():
    with pytest.raises(pds.InputError, match=r"'cata_list/cata'.*object="):
        read("cata_list.rds", "blocks")


def test_a_misspelt_item_is_named():
    with pytest.raises(pds.InputError, match="has the item 'Milet' where it lacks 'Millet'"):
        read("misspelt_item.csv", "sorting")
    assert read("misspelt_item.csv", "sorting", check=False).n_items == 7


def test_sessions_know_their_people():
    tables = read("replicates.csv", "blocks")
    assert list(tables.names) == list(read("replicates.twin.csv", "blocks").names)
    assert tables.clusters.to_dict() == {name: name[0] for name in tables.names}
    assert any("'Rank'" in note for note in tables.notes)


def test_the_tables_are_named():
    assert list(read("blocks_suffix.csv", "blocks", widths=2).names) == ["p1", "p2", "p3"]
    assert list(read("blocks_stacked.csv", "blocks").names) == ["N01", "N02", "N03"]
    assert read("phylip_titles.txt", "distances").names[0] == "Gene set 1"


def test_no_entry_of_an_r_list_is_lost():
    assert len(read("r_Matrix_mixed.rds", "distances")) == 3


def test_declared_missing_values_are_gaps():
    tables = read("r_haven_missing.rds", "sorting")
    assert tables.frame.isna().sum().sum() > 0
    assert "99" not in tables.frame.to_numpy()
    assert any("declares missing" in note for note in tables.notes)


def test_latin1_is_windows_1252():
    assert (
        "Cœur \N{EN DASH} d\N{RIGHT SINGLE QUOTATION MARK}or"
        in read("r_latin1_marked.rds", "sorting").items
    )


@pytest.mark.parametrize("name", ["compiled_function", "weak_reference", "long_formula"])
@pytest.mark.parametrize("options", [{}, {"object": "s"}])
def test_other_objects_do_not_block_a_sort(name, options):
    tables = read(f"r_{name}.RData", "sorting", **options)
    assert tables.notes[0].endswith("object 's'.")
    assert options or tables.notes[-1].startswith("Skipped the object")


def test_a_far_stray_cell_is_refused_before_the_sheet_is_loaded():
    with pytest.raises(pds.InputError, match="stray cell, AW1000000"):
        read("stray_far_cell.xlsx", "sorting")


@pytest.mark.parametrize("name", ["qualtrics_groups", "qualtrics_three_headers"])
@pytest.mark.parametrize("headers", [2, 3])
def test_a_whole_qualtrics_export(tmp_path, name, headers):
    rows = (CASES / f"{name}.csv").read_text().splitlines()
    before = ["StartDate,Progress", "Start Date,Progress", "{ImportId},{}", *["2024-05-01,100"] * 4]
    rows = [
        f"{start},{row},{'Q9' if k == 0 else k}"
        for k, (start, row) in enumerate(zip(before, rows, strict=True))
    ]
    (tmp_path / "export.csv").write_text("\n".join(["My survey", *rows[:headers], *rows[3:]]))
    tables, expected = pds.read(tmp_path / "export.csv"), read(f"{name}.csv", "sorting")
    assert tables.frame.equals(expected.frame)


@pytest.mark.parametrize("mark", [" ", "."])
def test_a_qualtrics_export_whose_names_were_tidied(tmp_path, mark):
    header, _, rest = (CASES / "qualtrics_groups.csv").read_text().partition("\n")
    (tmp_path / "export.csv").write_text(f"{header.replace('_', mark).title()}\n{rest}")
    tables, expected = pds.read(tmp_path / "export.csv"), read("qualtrics_groups.csv", "sorting")
    assert tables.frame.equals(expected.frame)
