// Package generate holds the processors that make FlowFiles out of nothing.
package generate

import (
	"errors"
	"io"
	"math/rand/v2"
	"strings"

	"golang.org/x/text/encoding"

	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.GenerateFlowFile", generateFlowFile) }

func generateFlowFile(s *proc.Spec) proc.Run {
	s.Doc("Makes FlowFiles with a given text or random content, to start a flow on a schedule or to test one.").
		Stable().Pure().Every("1 min")
	s.Tags("generate", "test", "random", "sample", "timer", "source")
	size := s.Size("File Size").Default("0B").Env().Doc("How much random content each FlowFile gets, unless there is a Custom Text.")
	batch := s.Int("Batch Size").Default("1").Check(proc.AtLeast(1)).Doc("How many FlowFiles one run makes.")
	format := s.Enum("Data Format", "Binary", "Text").Default("Text").Doc("Whether random content is any bytes, or ASCII text.")
	unique := s.Bool("Unique FlowFiles").Default("false").
		Doc("Give each FlowFile random content of its own. Otherwise all have the same until the processor is started again.")
	custom := s.String("Custom Text").Was("generate-ff-custom-text").Optional().
		Doc("The content, in place of random data. Its expressions are evaluated once for each run.").PerRun()
	charset := s.Charset("Character Set").Was("character-set").Default("UTF-8").
		Doc(`The character set in which Custom Text is written. A character that it lacks becomes "?".`)
	mimeType := s.String("Mime Type").Was("mime-type").Optional().Doc("The value of the mime.type attribute.")
	added := s.Dynamic("An attribute's name, and its value, which is evaluated once for each run.").Strings().PerRun()
	success := s.Rel("success", "Every FlowFile made.")
	mimeAttribute := s.Writes("mime.type", "The Mime Type property, if it is set.")
	s.Validate(func() error {
		if custom.IsSet() && (unique.Get() || format.Get() != "Text") {
			return errors.New(`"Custom Text" is set, so "Data Format" must be "Text" and "Unique FlowFiles" must be "false"`)
		}
		return nil
	})
	sharedSeed := proc.Open(s, func(*proc.Ctx) (uint64, error) { return rand.Uint64(), nil })

	fill := func(c *proc.Ctx, f *proc.File) error {
		if custom.IsSet() {
			text, err := custom.For(c.Environment())
			if err != nil {
				return err
			}
			return writeText(f, text, charset.Get())
		}
		if size.Get() == 0 {
			return nil
		}
		seed := sharedSeed.Get()
		if unique.Get() {
			seed = rand.Uint64()
		}
		return f.WriteFrom(io.LimitReader(&noise{c.Context(), *rand.NewPCG(seed, seed), format.Get() == "Text"}, size.Get()))
	}
	return proc.Source(func(c *proc.Ctx, out *proc.Out) (err error) {
		values := make([]string, added.Len())
		for i, p := range added.All() {
			if values[i], err = p.For(c.Environment()); err != nil {
				return err
			}
		}
		var content proc.Content
		for n := range batch.Get() {
			if err := c.Context().Err(); err != nil {
				return err
			}
			f := out.New()
			if n > 0 && !unique.Get() {
				f.SetContent(content)
			} else if err := fill(c, f); err != nil {
				return err
			}
			content = f.Content()
			for i, p := range added.All() {
				f.Set(p.Name(), values[i])
			}
			if mimeType.IsSet() {
				f.Set(mimeAttribute, mimeType.Get())
			}
			f.To(success)
		}
		return nil
	})
}

func writeText(f *proc.File, text string, charset encoding.Encoding) error {
	if text == "" {
		return nil // not even a byte order mark
	}
	encoder := charset.NewEncoder()
	data, err := encoder.Bytes([]byte(text))
	if err != nil {
		data, err = encoder.Bytes([]byte(strings.Map(func(r rune) rune {
			if _, err := encoder.String(string(r)); err != nil {
				return '?'
			}
			return r
		}, text)))
	}
	if err != nil {
		return err
	}
	return f.WriteBytes(data)
}
