package text

import (
	"fmt"
	"io"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/text/encoding"

	"millrace/lang/javaregex"
	"millrace/lang/units"
	"millrace/proc"
)

// cached spares values that come from expressions, and seldom change, from being compiled for each FlowFile.
func cached[T any](compile func(string) (T, error)) func(string) (T, error) {
	recent, _ := lru.New[string, T](64) // only a size below 1 is an error
	return func(source string) (T, error) {
		if value, ok := recent.Get(source); ok {
			return value, nil
		}
		value, err := compile(source)
		if err == nil {
			recent.Add(source, value)
		}
		return value, err
	}
}

// cutMark splits off a byte order mark that is no business of the pattern's, so that ^ finds the start of the text.
// The mark is a pattern's business if it is named, or is matched where a letter would not be, as by [^\x00-\x7F].
func cutMark(text string, re *javaregex.Regexp) (mark, rest string) {
	rest, marked := strings.CutPrefix(text, byteOrderMark)
	if !marked || strings.Contains(re.String(), byteOrderMark) || strings.Contains(strings.ToUpper(re.String()), "FEFF") {
		return "", text
	}
	// One character cannot make a search fail.
	takesMark, _ := re.Matches(byteOrderMark)
	if takesLetter, _ := re.Matches("a"); takesMark && !takesLetter {
		return "", text
	}
	return byteOrderMark, rest
}

// A head is the start of the content, which is all that some types search.
type head struct {
	charset *proc.Prop[encoding.Encoding]
	size    *proc.Prop[int64]
}

func declareHead(s *proc.Spec, sizeName string) head {
	return head{declareCharset(s), s.Size(sizeName).Default("1 MB").
		Doc("How much of the content is searched. If the rest might have changed the result, there is a warning.")}
}

func (h head) read(c *proc.Ctx, ws *workspace, f *proc.File) (string, error) {
	return readText(c, ws, f.Content().Slice(0, min(f.Size(), h.size.Get())), h.charset.Get())
}

// warnIfCut is for a result that more content might have changed.
func (h head) warnIfCut(c *proc.Ctx, f *proc.File) {
	if f.Size() > h.size.Get() {
		c.Warn(fmt.Errorf("only the first %s of its %s were searched. Raise %q to search the rest",
			units.FormatSize(h.size.Get()), units.FormatSize(f.Size()), h.size.Name()))
	}
}

// readText returns content as valid UTF-8, which is fit for attributes.
func readText(c *proc.Ctx, ws *workspace, content proc.Content, charset encoding.Encoding) (string, error) {
	data := ws.buffer()
	if content.Size() > blockSize {
		if err := c.Reserve(2 * content.Size()); err != nil {
			return "", err
		}
		data = make([]byte, content.Size())
	}
	data = data[:content.Size()]
	if _, err := content.ReadAt(data, 0); err != nil {
		return "", err
	}
	return decode(data, charset)
}

// readExact returns all the content as openExact gives it, unless it is over a limit.
func readExact(c *proc.Ctx, ws *workspace, f *proc.File, charset encoding.Encoding, limit *proc.Prop[int64]) (string, error) {
	if f.Size() > limit.Get() {
		return "", fmt.Errorf("it has %s, which is more than the %q of %s. Raise that, or split the content",
			units.FormatSize(f.Size()), limit.Name(), units.FormatSize(limit.Get()))
	}
	if err := c.Reserve(2 * f.Size()); err != nil {
		return "", err
	}
	var text strings.Builder
	text.Grow(int(f.Size()))
	_, err := io.CopyBuffer(&text, openExact(f, charset), ws.buffer())
	return text.String(), err
}

// detach copies a part of a large text, which an attribute would otherwise keep in memory.
func detach(part, whole string) string {
	if len(whole) > 2*len(part)+256 {
		return strings.Clone(part)
	}
	return part
}

// A captureCount limits the attributes that one FlowFile gets, where the content decides how many they are.
type captureCount struct{ count, size int }

func (n *captureCount) add(name, value string) {
	n.count, n.size = n.count+1, n.size+len(name)+len(value)
}

func (n *captureCount) err() error {
	const most, mostBytes = 100_000, 256 << 20
	if n.count > most || n.size > mostBytes {
		return fmt.Errorf("it sets more than %d attributes, or %d MB of them. Split the content first", most, mostBytes>>20)
	}
	return nil
}
