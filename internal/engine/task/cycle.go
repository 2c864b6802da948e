package task

import "slices"

// Cycles returns, after Wait, disjoint rings of tasks in which each waits for the next.
func (r *Runner) Cycles() (cycles [][]*Task) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.blocked = slices.DeleteFunc(r.blocked, (*Task).Done)

	seen := make(map[*Task]int, len(r.blocked)) // the search that reached it, from 1
	for search, t := range r.blocked {
		var path []*Task
		for ; t != nil && seen[t] == 0; t = t.blocker() {
			seen[t] = search + 1
			path = append(path, t)
		}
		if t != nil && seen[t] == search+1 {
			cycles = append(cycles, path[slices.Index(path, t):])
		}
	}
	return cycles
}

func (t *Task) blocker() *Task {
	for _, dep := range t.waitsFor {
		if !dep.Done() {
			return dep
		}
	}
	return nil
}
