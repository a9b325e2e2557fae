package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

func TestSenderAccountsForEveryID(t *testing.T) {
	var mu sync.Mutex
	seen := map[int64]bool{}
	var refused []int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var event struct{ ID int64 }
		if err := json.NewDecoder(r.Body).Decode(&event); err != nil {
			t.Error(err)
		}
		mu.Lock()
		defer mu.Unlock()
		seen[event.ID] = true
		if event.ID%10 == 3 {
			refused = append(refused, event.ID)
			http.Error(w, "full", http.StatusServiceUnavailable)
			return
		}
		w.WriteHeader(http.StatusAccepted)
	}))
	defer server.Close()

	s, err := newSender(server.URL, generator{orders, 7}.appendRows(nil, asNDJSON, 1, 7))
	if err != nil {
		t.Fatal(err)
	}
	accepted := 0
	for range 2 {
		b, err := s.send(t.Context(), 100*time.Millisecond)
		if err != nil {
			t.Fatal(err)
		}
		accepted += len(b.latencies)
	}
	server.Close()
	if sent := int(s.sent.Load()); len(seen) != sent || accepted != sent-len(refused) {
		t.Errorf("sent %d and counted %d as accepted; the server saw %d ids and refused %d", sent, accepted, len(seen), len(refused))
	}
	slices.Sort(refused)
	slices.Sort(s.refused)
	if !slices.Equal(s.refused, refused) {
		t.Errorf("noted %v as refused, want %v", s.refused, refused)
	}
}
