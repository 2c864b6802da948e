package signalled

import "testing"

func TestPercentagesRoundTowardZeroButNeverToIt(t *testing.T) {
	for _, c := range []struct{ size, percent, leastStep, want float64 }{
		{3, 10, 0, 4}, {3, -10, 0, 2}, {10, 29, 0, 12}, {10, -29, 0, 8}, {10, 10, 3, 13}, {10, -10, 3, 7}, {0, 50, 0, 0}, {4, 0, 0, 4},
		{0, 50, 2, 2}, // here Heat steps down, and so leaves an empty group empty
	} {
		if got := adjusted(c.size, "PercentChangeInCapacity", c.percent, c.leastStep); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
