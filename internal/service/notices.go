package service

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"sluice/internal/table"
	"sluice/internal/worker"
)

// A notice carries a commit's entry, if that is small, so that the others need not ask the store for it.
const (
	noticeEntries = 4
	noticeBytes   = 256 << 10
)

// notice is what a process tells all others.
type notice struct {
	Table   string         `json:"table,omitempty"` // the id
	Version int64          `json:"version,omitempty"`
	Entries []*table.Entry `json:"entries,omitempty"`
	// Arrived says that the table's inbox has a new message, and Standing that the process has news to report.
	Arrived  bool `json:"arrived,omitempty"`
	Standing bool `json:"standing,omitempty"`
	// Wrote says that the process has stored files for the table, which may never be committed.
	Wrote bool `json:"wrote,omitempty"`
}

// notices keeps this process's heads up with those of the others. Its loop reads what notices left out.
type notices struct {
	*worker.Loop
	mu sync.Mutex
	// common has, for each table, a version that all have been told of.
	common map[string]int64
	behind map[string]bool
}

func (s *Service) tell(n notice) {
	s.peers.Tell(func() []byte {
		data, _ := json.Marshal(n)
		if len(data) > noticeBytes {
			n.Entries = nil
			data, _ = json.Marshal(n)
		}
		return data
	})
}

// tellCommit also passes on what this process found in the store: its writer may not have lived to tell.
func (s *Service) tellCommit(id string) {
	t := s.tables.Lazy(id)
	s.notices.mu.Lock()
	defer s.notices.mu.Unlock()
	if told, head := s.notices.common[id], t.Head().Version; head > told {
		s.notices.common[id] = head
		s.tell(notice{Table: id, Version: head, Entries: t.Recent(max(told, head-noticeEntries))})
	}
}

func (s *Service) hear(data []byte) {
	var n notice
	switch {
	case json.Unmarshal(data, &n) != nil:
	case n.Standing:
		s.reports.Wake()
	case n.Wrote:
		if s.here(n.Table) {
			s.tables.Lazy(n.Table).ExpectOrphans()
		}
	case n.Arrived:
		if t := s.running.Load().byID[n.Table]; t != nil && t.Dataset != nil {
			t.Dataset.Wake()
		}
	default:
		s.learn(n.Table, n.Version, n.Entries)
	}
}

// learn takes the news that a table has a version.
func (s *Service) learn(id string, version int64, entries []*table.Entry) {
	s.notices.mu.Lock()
	s.notices.common[id] = max(s.notices.common[id], version)
	s.notices.mu.Unlock()
	t := s.tables.Lazy(id)
	if t.Adopt(entries); t.Head().Version < version {
		s.fallBehind(id)
		s.notices.Wake()
	}
}

func (s *Service) fallBehind(id string) {
	s.notices.mu.Lock()
	defer s.notices.mu.Unlock()
	s.notices.behind[id] = true
}

func (s *Service) readNoticed(ctx context.Context) error {
	s.notices.mu.Lock()
	ids := slices.Collect(maps.Keys(s.notices.behind))
	clear(s.notices.behind)
	s.notices.mu.Unlock()
	return worker.Together(ids, func(id string) error {
		_, err := s.tables.Lazy(id).Refresh(ctx)
		if err != nil {
			s.fallBehind(id)
		}
		return err
	})
}
