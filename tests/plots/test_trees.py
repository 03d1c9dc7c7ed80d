"""What the pictures of the item tree and of the segments show."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import pydistatis as pds
from benchmarks.assessors import nappings, prototypes, views


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def tree_of(n_items):
    rng = np.random.default_rng(0)
    sorts = prototypes(rng.normal(size=(n_items, 2)), 20, rng).T
    frame = pd.DataFrame(sorts, [f"$card^{k}" for k in range(n_items)]).map("$pile^ {}".format)
    return pds.item_tree(pds.distatis(pds.Tables.from_sorting(frame)), n_resamples=50, rng=0)


def texts(artists):
    return [artist.get_text() for artist in artists]


@pytest.mark.parametrize("n_items", [8, 100])
def test_the_tree_names_every_item_and_support_without_overlap(n_items):
    tree = tree_of(n_items)
    ax = pds.plots.item_tree(tree)
    ax.figure.draw_without_rendering()
    assert texts(ax.get_yticklabels()) == tree.order.tolist()
    numbers = ax.texts[: n_items - 2]
    assert texts(numbers) == [f"{100 * share:.0f}" for share in tree.support.iloc[:-1]]
    for number, items in zip(numbers, tree.branches["items"], strict=False):
        rows = tree.order.get_indexer(items)
        assert rows.min() < number.xy[1] < rows.max()
    assert min(label.get_fontsize() for label in ax.get_yticklabels()) >= 6
    boxes = [text.get_window_extent().padded(-0.5) for text in [*numbers, *ax.get_yticklabels()]]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_the_heat_map_is_in_the_trees_order():
    tree, apart = tree_of(8), ~np.eye(8, dtype=bool)
    for of, frame in [(None, tree.fit.tables.cooccurrence()), ("compromise", tree.fit.compromise)]:
        ax = pds.plots.item_heatmap(tree, of=of, n_groups=3)
        ax.figure.draw_without_rendering()
        wanted = frame.loc[tree.order, tree.order].to_numpy()
        assert np.allclose(ax.images[0].get_array()[apart], wanted[apart])
        assert texts(ax.get_xticklabels()) == texts(ax.get_yticklabels()) == tree.order.tolist()
        assert sorted(box.get_width() for box in ax.patches) == sorted(tree.groups(3)["size"])


def test_the_segments_tree_marks_each_table_with_its_segment():
    segments = pds.segment(pds.distatis(pds.datasets.load_beers()), 2, 0.75)
    ax = pds.plots.segment_tree(segments)
    names = np.array(texts(ax.get_yticklabels()))
    for number, dots in enumerate(ax.collections[1:]):
        marked = names[dots.get_offsets()[:, 1].astype(int)]
        assert set(marked) == set(segments.labels.index[segments.labels == number])


def test_segment_maps_share_an_orientation_and_a_scale():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(12, 2))
    halves = [views(points * weights, 8, rng, 0.02) for weights in ([1.3, 1], [1, 1.3])]
    segments = pds.segment(pds.distatis(nappings(np.concatenate(halves))), 2)
    first, second = pds.plots.segment_maps(segments)
    a, b = (np.array(ax.collections[0].get_offsets()) for ax in (first, second))
    assert np.corrcoef(a.ravel(), b.ravel())[0, 1] > 0.9
    own = segments.fits[1].scores.iloc[:, :2]
    assert np.allclose(a @ a.T, own @ own.T)
    assert first.get_xlim() == second.get_xlim() == second.get_ylim()
    with pytest.raises(pds.InputError, match="each of 2 segments"):
        pds.plots.segment_maps(segments, [first])
    with pytest.raises(pds.InputError, match=r"result of item_tree\(\)"):
        pds.plots.item_tree(segments.fit)
