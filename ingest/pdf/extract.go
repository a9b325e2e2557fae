package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

var (
	errDamaged  = errors.New("the PDF is damaged, cut short or too complex; save it again")
	errPassword = errors.New("the PDF needs a password; save a copy without one")
	errLong     = fmt.Errorf("the PDF has more than %d pages, %d characters or %d on a page; split it", maxPages, maxChars, maxPageChars)
)

// extract returns the lines of every page.
func extract(ctx context.Context, file io.ReaderAt, size int64, folder string) (pages []page, err error) {
	if size > maxFileSize {
		return nil, fmt.Errorf("the PDF is larger than %d MB; split it", maxFileSize>>20)
	}
	err = withEngine(ctx, folder, func(engine pdfium.Pdfium) error {
		doc, err := engine.OpenDocument(&requests.OpenDocument{FileReader: io.NewSectionReader(file, 0, size), FileReaderSize: size})
		if errors.Is(err, pdfiumerrors.ErrPassword) || errors.Is(err, pdfiumerrors.ErrSecurity) {
			return errPassword
		} else if err != nil {
			return errDamaged
		}
		count, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: doc.Document})
		if err != nil {
			return errDamaged
		}
		if count.PageCount > maxPages {
			return errLong
		}
		x := extractor{Pdfium: engine}
		for i := range count.PageCount {
			p, err := x.page(doc.Document, i)
			if errors.Is(err, errLong) {
				return err
			} else if err != nil {
				return fmt.Errorf("page %d: %w", i+1, errDamaged)
			}
			pages = append(pages, p)
		}
		return nil
	})
	return pages, err
}

type extractor struct {
	pdfium.Pdfium
	total int // characters so far
}

func (x *extractor) page(doc references.FPDF_DOCUMENT, index int) (page, error) {
	loaded, err := x.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: doc, Index: index})
	if err != nil {
		return page{}, err
	}
	defer func() { _, _ = x.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: loaded.Page}) }()
	ref := requests.Page{ByReference: &loaded.Page}
	text, err := x.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: ref})
	if err != nil {
		return page{}, err
	}
	defer func() { _, _ = x.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: text.TextPage}) }()
	chars, err := x.chars(text.TextPage)
	if err != nil {
		return page{}, err
	}
	p := newPage(index+1, chars)
	if len(p.lines) <= 2*edgeLines {
		p.picture, err = x.hasPicture(ref)
	}
	return p, err
}

// hasPicture reports whether a page has an image, or so many shapes that they may be drawn letters.
func (x *extractor) hasPicture(ref requests.Page) (bool, error) {
	count, err := x.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: ref})
	if err != nil {
		return false, err
	}
	for i := range min(count.Count, 100) {
		object, err := x.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: ref, Index: i})
		if err != nil {
			return false, err
		}
		kind, err := x.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
		if err != nil {
			return false, err
		}
		if kind.Type == enums.FPDF_PAGEOBJ_IMAGE || kind.Type == enums.FPDF_PAGEOBJ_FORM {
			return true, nil
		}
	}
	return count.Count > 100, nil
}

func (x *extractor) chars(text references.FPDF_TEXTPAGE) ([]char, error) {
	count, err := x.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: text})
	if err != nil {
		return nil, err
	}
	if x.total += count.Count; x.total > maxChars || count.Count > maxPageChars {
		return nil, errLong
	}
	var chars []char
	var c char
	var previous structs.FPDF_FS_RECTF
	for i := range count.Count {
		r, err := x.letter(text, i)
		if err != nil {
			return nil, err
		}
		if r < 0 {
			continue
		}
		if pair := utf16.DecodeRune(c.r, r); pair != unicode.ReplacementChar {
			chars[len(chars)-1].r, c.r = pair, pair
			continue
		}
		box, err := x.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: text, Index: i})
		if err != nil {
			return nil, err
		}
		// Calls are slow, and a box that is level with the one before has its baseline and size.
		b := box.Rect
		if len(chars) == 0 || c.turn != 0 || b.Top != previous.Top || b.Bottom != previous.Bottom {
			if c, err = x.place(text, i); err != nil {
				return nil, err
			}
		}
		from, _ := upright(c.turn, float64(b.Left), float64(b.Bottom))
		to, _ := upright(c.turn, float64(b.Right), float64(b.Top))
		c.r, c.left, c.right, previous = r, min(from, to), max(from, to), b
		chars = append(chars, c)
	}
	return chars, nil
}

// letter returns -1 for the spaces and line ends that PDFium infers.
func (x *extractor) letter(text references.FPDF_TEXTPAGE, i int) (rune, error) {
	code, err := x.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: text, Index: i})
	if err != nil {
		return 0, err
	}
	switch r := rune(code.Unicode); {
	case r == 2: // PDFium's mark for a hyphen that ends a line
		return '-', nil
	case unicode.IsSpace(r):
		inferred, err := x.FPDFText_IsGenerated(&requests.FPDFText_IsGenerated{TextPage: text, Index: i})
		if err != nil || inferred.IsGenerated {
			return -1, err
		}
		return ' ', nil
	case unicode.IsControl(r):
		return unicode.ReplacementChar, nil
	default:
		return r, nil
	}
}

// place returns a character's direction, baseline and size.
func (x *extractor) place(text references.FPDF_TEXTPAGE, i int) (char, error) {
	matrix, err1 := x.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: text, Index: i})
	origin, err2 := x.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: text, Index: i})
	font, err3 := x.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: text, Index: i})
	if err := errors.Join(err1, err2, err3); err != nil {
		return char{}, err
	}
	m := matrix.Matrix
	c := char{turn: slanted, size: math.Abs(font.FontSize) * math.Hypot(float64(m.C), float64(m.D))}
	quarters := math.Atan2(float64(m.B), float64(m.A)) / (math.Pi / 2)
	if math.Abs(quarters-math.Round(quarters)) < 0.02 {
		c.turn = int(math.Round(quarters)) & 3
	}
	_, c.y = upright(c.turn, origin.X, origin.Y)
	return c, nil
}

// upright returns a point's distance along text that runs at that many quarter turns, and down across it.
func upright(turn int, x, y float64) (along, down float64) {
	for range turn {
		x, y = y, -x
	}
	return x, -y
}
