"""Pricing many continuations of a few passages in one pass of a causal network.

Tokens form a tree. Each attends to its ancestors alone, and its position is its depth, so it gets the very prediction
that it would in a sequence of its own. The passages are the trunk, whose keys and values are kept.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
from transformers import DynamicCache

from ..runtime.arrays import Array
from ..runtime.blocks import batched, spans
from ..runtime.threads import stop_if_abandoned
from .inference import inferring
from .rescorers import Question

_ROOT = 0
_TOKENS_PER_PASS = 192  # in a longer pass, attention costs more than the wider products save
_ROWS_PER_BLOCK = 8  # of logits, so that they stay in the processor's cache


class TokenTree:
    """`tokens_of` gives a word's tokens, with the space before it. `word_tokens` are those that are whole words."""

    @inferring()
    def __init__(
        self,
        network: Any,
        tokens_of: Callable[[str], Sequence[int]],
        first_token: int,
        word_tokens: torch.Tensor,
        passages: Iterable[str],
    ) -> None:
        self._network, self._tokens_of, self._word_tokens = network, tokens_of, word_tokens
        self._token, self._parent, self._depth = [first_token], [-1], [0]
        self._child, self._node_of_text = dict[tuple[int, int], int](), {"": _ROOT}
        for passage in passages:
            self._node_of(passage)
        self._n_trunk, self._cache = len(self._token), DynamicCache()
        self._seen = np.empty((0, 0), bool)  # for each node of the trunk, its ancestors and itself
        self._logits, self._log_totals, self._seen = self._run(range(self._n_trunk))
        self._cost = np.zeros(1)  # of each node's token, after its parent

    @inferring()
    def costs(self, questions: Sequence[Question]) -> Array:
        starts = [self._node_of(context) for context, _ in questions]
        ends = [self._extended(start, text.split()) for start, (_, text) in zip(starts, questions)]
        self._price_new_nodes()
        totals = self._cost.tolist()
        for node, parent in enumerate(self._parent[1:], 1):
            totals[node] += totals[parent]
        return np.array([totals[end] - totals[start] for start, end in zip(starts, ends)])

    @inferring()
    def word_costs(self, contexts: Sequence[str]) -> Array:
        nodes = [self._node_of(context) for context in contexts]
        logits = self._logits[nodes].index_select(1, self._word_tokens).float()
        return np.asarray((self._log_totals[nodes, None] - logits).cpu())

    def _node_of(self, text: str) -> int:
        if text not in self._node_of_text:
            node, read = _ROOT, ""
            for word in text.split():
                node, read = self._extended(node, [word]), f"{read} {word}" if read else word
                self._node_of_text[read] = node
            self._node_of_text[text] = node
        return self._node_of_text[text]

    def _extended(self, node: int, words: list[str]) -> int:
        for token in (token for word in words for token in self._tokens_of(word)):
            if (node, token) not in self._child:
                self._child[node, token] = len(self._token)
                self._token.append(token)
                self._parent.append(node)
                self._depth.append(self._depth[node] + 1)
            node = self._child[node, token]
        return node

    def _price_new_nodes(self) -> None:
        """Only a node with a new child is run, with its ancestors. A branch is never cut between two passes."""
        new = np.arange(len(self._cost), len(self._token))
        parent, token = np.array(self._parent)[new], np.array(self._token)[new]
        self._cost = np.append(self._cost, np.zeros(len(new)))

        def price(nodes: Sequence[int], logits: torch.Tensor, log_totals: torch.Tensor) -> None:
            row_of = np.full(len(self._token), -1)
            row_of[nodes] = np.arange(len(nodes))
            own = row_of[parent] >= 0
            rows = row_of[parent[own]].tolist()
            self._cost[new[own]] = np.asarray((log_totals[rows] - logits[rows, token[own].tolist()].float()).cpu())

        price(range(self._n_trunk), self._logits, self._log_totals)
        branches = self._branches(parent.tolist())
        n_nodes = sum(map(len, branches))
        for batch in batched(branches, len, -(-n_nodes // max(round(n_nodes / _TOKENS_PER_PASS), 1))):
            nodes = sorted(node for branch in batch for node in branch)
            price(nodes, *self._run(nodes)[:2])
            self._cache.crop(-len(nodes))

    def _branches(self, nodes: list[int]) -> list[set[int]]:
        """These and their ancestors, grouped by where they leave the trunk."""
        branches: dict[int, set[int]] = {}
        for node in dict.fromkeys(nodes):
            path = []
            while node >= self._n_trunk:
                path.append(node)
                node = self._parent[node]
            if path:
                branches.setdefault(path[-1], set()).update(path)
        return list(branches.values())

    def _run(self, nodes: Sequence[int]) -> tuple[torch.Tensor, torch.Tensor, Array]:
        """The logits after each node, the logarithm of the sum of their exponentials, and what each attended to."""
        stop_if_abandoned()
        n_kept, row_of = len(self._seen), {node: row for row, node in enumerate(nodes)}
        seen = np.eye(len(nodes), n_kept + len(nodes), n_kept, bool)
        for row, node in enumerate(nodes):
            if (parent := self._parent[node]) in row_of:
                seen[row] |= seen[row_of[parent]]
            elif node != _ROOT:
                seen[row, :n_kept] = self._seen[parent]
        device, dtype = self._network.device, self._network.dtype
        mask = torch.zeros(seen.shape, dtype=dtype).masked_fill(torch.from_numpy(~seen), torch.finfo(dtype).min)
        last_position = getattr(self._network.config, "max_position_embeddings", 2**31) - 1
        logits = self._network(
            input_ids=torch.tensor([[self._token[node] for node in nodes]], device=device),
            position_ids=torch.tensor([[min(self._depth[node], last_position) for node in nodes]], device=device),
            attention_mask=mask[None, None].to(device),
            cache=self._cache,
            use_cache=True,
        ).logits[0]
        blocks = spans(len(nodes), _ROWS_PER_BLOCK if device.type == "cpu" else len(nodes))
        return logits, torch.cat([logits[block].float().logsumexp(1) for block in blocks]), seen
