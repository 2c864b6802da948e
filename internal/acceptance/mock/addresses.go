package mock

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"sync"
)

// Addresses hands out network addresses as a cloud does: no two objects share
// one, and an object keeps its own. The runs of one test file share it. The
// zero value is ready for use.
type Addresses struct {
	mu     sync.Mutex
	leases map[lease]uint32
}

// lease is the nth address of the object with an ID.
type lease struct {
	id string
	n  int
}

// Both are large, and neither is routed on the internet.
const (
	privateNetwork = "10.0.0.0/8"
	publicNetwork  = "198.18.0.0/15"
)

// host numbers the leases in the order that they are first asked for.
func (a *Addresses) host(l lease) uint32 {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.leases == nil {
		a.leases = map[lease]uint32{}
	}
	if a.leases[l] == 0 {
		a.leases[l] = uint32(len(a.leases)) + 2 // after the network's own address and its gateway's
	}
	return a.leases[l]
}

func (a *Addresses) ip(network string, l lease) string {
	ip := netip.MustParsePrefix(network).Addr().As4()
	binary.BigEndian.PutUint32(ip[:], binary.BigEndian.Uint32(ip[:])+a.host(l))
	return netip.AddrFrom4(ip).String()
}

func (a *Addresses) mac(l lease) string {
	host := a.host(l)
	return fmt.Sprintf("fa:16:3e:%02x:%02x:%02x", byte(host>>16), byte(host>>8), byte(host))
}
