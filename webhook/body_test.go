package webhook

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/gzip"

	"sluice/config"
)

// sendSlowly starts a request that stops after some bytes, until the returned function is called.
func sendSlowly(t *testing.T, r *room, sent int, promised int64) (end func()) {
	stream, sender := io.Pipe()
	go func() {
		var b body
		defer b.release()
		if err := b.read(t.Context(), stream, promised, r); err != nil {
			t.Error(err)
		}
		stream.Close()
	}()
	_, _ = sender.Write(make([]byte, sent))
	synctest.Wait()
	return func() { sender.Close(); synctest.Wait() }
}

func readWhole(t *testing.T, r *room, data []byte, size int64) error {
	var b body
	defer b.release()
	err := b.read(t.Context(), iotest.DataErrReader(bytes.NewReader(data)), size, r)
	if err == nil && !bytes.Equal(b.data, data) {
		t.Errorf("%d bytes were read as %d others", len(data), len(b.data))
	}
	return err
}

func TestSlowSendersHoldOnlyWhatTheySent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRoom(2*MaxBody, time.Second)
		for range 10 {
			defer sendSlowly(t, r, smallBody+10, -1)()
			defer sendSlowly(t, r, smallBody+10, MaxBody)()
		}
		if err := readWhole(t, r, make([]byte, MaxBody), -1); err != nil {
			t.Error(err)
		}
	})
}

func TestAFullRoomAnswersAfterAShortWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, large, start := newRoom(MaxBody, time.Second), make([]byte, 2*smallBody), time.Now()
		end := sendSlowly(t, r, smallBody+10, -1)
		small, refused := readWhole(t, r, event, int64(len(event))), readWhole(t, r, large, -1)
		if small != nil || !errors.Is(refused, errNoRoom) || time.Since(start) != time.Second {
			t.Errorf("got %v and %v after %s", small, refused, time.Since(start))
		}
		end()
		if err := readWhole(t, r, large, -1); err != nil {
			t.Error(err)
		}
	})
}

func TestBodiesThatOutgrowTheRoomTogetherAllFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRoom(MaxBody+4*smallBody, time.Second)
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				s := r.enter()
				defer s.leave()
				for size := smallBody; size <= MaxBody; size *= 2 {
					if err := s.growTo(t.Context(), size); err != nil {
						t.Error(err)
					}
					time.Sleep(time.Millisecond)
				}
			})
		}
		if all.Wait(); r.free != 4*smallBody || r.finisher != nil {
			t.Errorf("%d bytes are free at the end", r.free)
		}
	})
}

func TestSizesAtTheLimits(t *testing.T) {
	data := bytes.Repeat([]byte("1234567"), MaxBody/7+1)
	for _, n := range []int{smallBody, smallBody + 1, smallBody + 2, 2*smallBody + 2, MaxBody, MaxBody + 1} {
		for _, size := range []int64{-1, int64(min(n, MaxBody))} {
			err := readWhole(t, roomAsSent, data[:n], size)
			if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge != (n > MaxBody) || !tooLarge && err != nil {
				t.Errorf("%d bytes of %d: %v", n, size, err)
			}
		}
	}
}

func TestNoRoomToUnpackIsNotAWrongSignature(t *testing.T) {
	defer func(r *room) { roomUnpacked = r }(roomUnpacked)
	roomUnpacked = newRoom(MaxBody, 0)
	roomUnpacked.finisher = roomUnpacked.enter()
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(make([]byte, 2*smallBody))
	packer.Close()
	h, r := New(nil), httptest.NewRequest(http.MethodPost, "/", &packed)
	h.Define(&config.Webhook{Verify: config.VerifyGitHub, Secrets: []string{"secret"}})
	r.Header.Set("X-Hub-Signature-256", "sha256=00")
	if _, err := h.Receive(httptest.NewRecorder(), r, r.Body); !errors.Is(err, errNoRoom) {
		t.Error(err)
	}
}
