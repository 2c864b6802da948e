package order

import "slices"

// strength ranks edges. Stored dependencies date from different runs, so they can
// contradict each other or the program; a cycle is broken at its weakest edges.
type strength uint8

const (
	preferred strength = iota // between a delete and a create or update
	doubtful                  // a deposed object's wait for its dependents
	indirect                  // through another object
	needed                    // between two deletes
	required
	walked // required, and kept by the walk without being told
)

type edge struct {
	from, to int32
	strength strength
}

type graph struct {
	size  int32
	edges []edge
}

func (g *graph) connect(from, to int32, s strength) {
	if from != none && to != none {
		g.edges = append(g.edges, edge{from, to, s})
	}
}

// untangle removes weak edges from cycles, and reports whether none is left.
func (g *graph) untangle() bool {
	for weakest := preferred; ; weakest++ {
		component := g.components()
		inCycle := func(e edge) bool { return component[e.from] == component[e.to] }
		if !slices.ContainsFunc(g.edges, inCycle) {
			return true
		}
		if weakest == required {
			return false
		}
		g.edges = slices.DeleteFunc(g.edges, func(e edge) bool { return e.strength == weakest && inCycle(e) })
	}
}

// components labels each vertex with its strongly connected component, by Tarjan's algorithm.
func (g *graph) components() []int32 {
	firstEdge, nextEdge := slices.Repeat([]int32{none}, int(g.size)), make([]int32, len(g.edges))
	for i, e := range g.edges {
		nextEdge[i], firstEdge[e.from] = firstEdge[e.from], int32(i)
	}
	component := slices.Repeat([]int32{none}, int(g.size))
	reached, low := make([]int32, g.size), make([]int32, g.size)
	var clock int32
	var open, path []int32
	enter := func(v int32) {
		clock++
		reached[v], low[v] = clock, clock
		open, path = append(open, v), append(path, v)
	}
	for root := range g.size {
		if reached[root] == 0 {
			enter(root)
		}
		for len(path) > 0 {
			v := path[len(path)-1]
			if e := firstEdge[v]; e != none {
				firstEdge[v] = nextEdge[e]
				if to := g.edges[e].to; reached[to] == 0 {
					enter(to)
				} else if component[to] == none {
					low[v] = min(low[v], reached[to])
				}
				continue
			}
			if path = path[:len(path)-1]; len(path) > 0 {
				parent := path[len(path)-1]
				low[parent] = min(low[parent], low[v])
			}
			for low[v] == reached[v] && component[v] == none {
				component[open[len(open)-1]], open = v, open[:len(open)-1]
			}
		}
	}
	return component
}
