package e2e

import "math/big"

// tables are models by name. The datasets are l (id, k, j, v) and r (id, k, j, w).
type tables map[string]model

const allTotals = `{n: count(*), c: count(v), d: count(distinct v), s: sum(v), a: avg(v), lo: min(v), hi: max(v), z: max(j)}`

var modelTotals = []total{
	{"n", "count", "*"}, {"c", "count", "v"}, {"d", "distinct", "v"}, {"s", "sum", "v"},
	{"a", "avg", "v"}, {"lo", "min", "v"}, {"hi", "max", "v"}, {"z", "max", "j"},
}

var onK, onJ = key{"k", "k"}, key{"j", "j"}

func above(column string, n int) func(row) bool {
	return func(r row) bool { return r[column] != nil && compare(r[column], whole(n)) > 0 }
}

func product(a, b string) func(row) any {
	return func(r row) any {
		if r[a] == nil || r[b] == nil {
			return nil
		}
		return new(big.Rat).Mul(r[a].(*big.Rat), r[b].(*big.Rat))
	}
}

// historyViews says each view twice: as a definition and as a recomputation. Inputs come first.
var historyViews = []struct {
	name, from, steps string
	compute           func(tables) model
}{
	{"filtered", "l", `{filter: v > 1}`, func(m tables) model { return m["l"].filter(above("v", 1)) }},
	{"shaped", "l", `{set: {p: v * k, v: p * v}}, {drop: [k]}, {rename: {j: label}}`, func(m tables) model {
		return m["l"].set("p", product("v", "k")).set("v", product("p", "v")).drop("k").rename("j", "label")
	}},
	{"selected", "filtered", `{select: [j, k]}`, func(m tables) model { return m["filtered"].pick("j", "k") }},
	{"j_left", "l", `{join: {with: r, type: left, keys: [k]}}`,
		func(m tables) model { return m["l"].join("left", m["r"], onK) }},
	{"j_inner", "l", `{join: {with: r, type: inner, allow_empty: true, keys: [k]}}`,
		func(m tables) model { return m["l"].join("inner", m["r"], onK) }},
	{"j_right", "l", `{join: {with: r, type: right, keys: [k]}}`,
		func(m tables) model { return m["l"].join("right", m["r"], onK) }},
	{"j_outer", "l", `{join: {with: r, type: outer, keys: [k]}}`,
		func(m tables) model { return m["l"].join("outer", m["r"], onK) }},
	{"two_keys", "l", `{join: {with: r, type: outer, keys: [j, {left: v, right: w}]}}`,
		func(m tables) model { return m["l"].join("outer", m["r"], onJ, key{"v", "w"}) }},
	{"self_join", "l", `{join: {with: l, type: outer, keys: [{left: k, right: v}]}}`,
		func(m tables) model { return m["l"].join("outer", m["l"], key{"k", "v"}) }},
	{"by_k", "l", `{aggregate: {by: [k], columns: ` + allTotals + `}}`,
		func(m tables) model { return m["l"].aggregate([]string{"k"}, modelTotals...) }},
	{"overall", "filtered", `{aggregate: {columns: ` + allTotals + `}}`,
		func(m tables) model { return m["filtered"].aggregate(nil, modelTotals...) }},
	{"by_two", "j_outer", `{aggregate: {by: [j_right, k], columns: ` + allTotals + `}}`,
		func(m tables) model { return m["j_outer"].aggregate([]string{"j_right", "k"}, modelTotals...) }},
	{"totals_joined", "l", `{aggregate: {by: [k], columns: {s: sum(v)}}}, {filter: s > 2}, {join: {with: r, type: outer, keys: [k]}}`,
		func(m tables) model {
			return m["l"].aggregate([]string{"k"}, total{"s", "sum", "v"}).filter(above("s", 2)).join("outer", m["r"], onK)
		}},
	{"diamond", "filtered", `{join: {with: by_k, type: right, keys: [k]}}`,
		func(m tables) model { return m["filtered"].join("right", m["by_k"], onK) }},
	{"chain", "l", `{filter: k > 0}, {join: {with: r, type: left, keys: [k, j]}}, {set: {p: v * w}},
	  {aggregate: {by: [j], columns: {s: sum(p), n: count(*)}}}, {aggregate: {by: [n], columns: {hi: max(s)}}}`,
		func(m tables) model {
			return m["l"].filter(above("k", 0)).join("left", m["r"], onK, onJ).set("p", product("v", "w")).
				aggregate([]string{"j"}, total{"s", "sum", "p"}, total{"n", "count", "*"}).
				aggregate([]string{"n"}, total{"hi", "max", "s"})
		}},
}
