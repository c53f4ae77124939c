package flow

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"strings"
	"time"

	"millrace/lang/cron"
	"millrace/lang/el"
	"millrace/lang/units"
	"millrace/proc"
)

func shortName(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }

// Values returns the properties that have one.
func (c *Configurable) Values() map[string]string {
	values := map[string]string{}
	for name, value := range c.Properties {
		if value != nil {
			values[name] = *value
		}
	}
	return values
}

var bulletinLevels = map[string]proc.Level{
	"": proc.Warn, "TRACE": proc.Trace, "DEBUG": proc.Debug, "INFO": proc.Info, "WARN": proc.Warn,
	"ERROR": proc.Error, "FATAL": proc.Error + 4, "NONE": math.MaxInt,
}

func (c *compiler) configure(s *scope, m *Component, part *Configurable) {
	var known bool
	if m.BulletinLevel, known = bulletinLevels[part.BulletinLevel]; !known {
		m.Problems = append(m.Problems, fmt.Errorf("Its bulletin level is %q, which is not one of DEBUG, INFO, WARN, ERROR and NONE", part.BulletinLevel))
	}
	t := proc.Lookup(part.Type)
	if t == nil || t.IsService() != (m.Kind == ServiceKind) {
		m.Problems = append(m.Problems, fmt.Errorf(`Millrace has no %s of the type %q. "millrace types" lists those that it has`,
			strings.ToLower(strings.ReplaceAll(string(m.Kind), "_", " ")), part.Type))
		return
	}
	seen := map[string]string{} // the parameters that it asked for
	cfg := proc.Config{
		Properties: part.Values(), Annotation: part.Annotation, Now: c.opt.Now,
		Parameter: func(name string) (proc.Parameter, bool) {
			p, ok := c.parameter(s, name)
			if p.Value != nil {
				seen[name] = *p.Value
			}
			return p, ok
		},
		Service: func(id string) (*proc.Type, error) { return c.serviceType(s, id) },
	}
	for name, d := range part.Descriptors {
		if d.Sensitive {
			cfg.Sensitive = append(cfg.Sensitive, name)
		}
	}
	var problems []error
	m.Instance, problems = t.Configure(cfg)
	m.Problems, m.Configured = append(m.Problems, problems...), len(problems) == 0
	for _, id := range m.Instance.Services() {
		m.Services = append(m.Services, s.service(id))
	}
	c.fingerprints[m] = fmt.Sprintf("%q %q %q %q", t.Class, cfg.Properties, cfg.Annotation, seen)
}

// service finds a service in the group or in one above it.
func (s *scope) service(id string) *Component {
	for ; s != nil; s = s.parent {
		if service := s.services[id]; service != nil {
			return service
		}
	}
	return nil
}

// serviceType's errors follow a property's name.
func (c *compiler) serviceType(s *scope, id string) (*proc.Type, error) {
	if service := s.service(id); service != nil {
		if t := proc.Lookup(service.class); t != nil {
			return t, nil
		}
		return nil, fmt.Errorf("names the controller service %q, whose type %s Millrace does not have", service.Name, service.Type)
	}
	for _, other := range c.scopes {
		if service := other.services[id]; service != nil {
			return nil, fmt.Errorf("names the controller service %q, which is not in this group or one above it", service.Path())
		}
	}
	if external, ok := c.doc.ExternalServices[id]; ok {
		return nil, fmt.Errorf(`names the controller service %q, which was outside the group. Download the flow "with external services"`, external.Name)
	}
	return nil, fmt.Errorf("names the controller service %s, which is not in the flow", proc.Quote(id))
}

func (c *compiler) schedule(s *scope, m *Component, p *Processor) {
	period := func(setting, text, otherwise string) time.Duration {
		d, err := units.ParseDuration(cmp.Or(text, otherwise))
		if err != nil {
			m.Problems = append(m.Problems, fmt.Errorf("Its %s is %q, %w", setting, text, err))
		}
		return d
	}
	schedule, err := el.Expand(p.Period, false, func(name string) (string, bool) {
		if param, _ := c.parameter(s, name); param.Value != nil && !param.Sensitive {
			return *param.Value, true
		}
		return "", false
	})
	switch {
	case err != nil:
		m.Problems = append(m.Problems, fmt.Errorf("Its run schedule is %q: %w", p.Period, err))
	case p.Strategy == "CRON_DRIVEN":
		if m.Cron, err = cron.Parse(schedule, weekdaysOf(p.Bundle)); err != nil {
			m.Problems = append(m.Problems, fmt.Errorf("Its run schedule is %q: %w", schedule, err))
		}
	case p.Strategy == "EVENT_DRIVEN": // every processor here wakes when there is work
	case p.Strategy == "" || p.Strategy == "TIMER_DRIVEN" || p.Strategy == "PRIMARY_NODE_ONLY":
		if m.Instance != nil {
			m.Period = period("run schedule", schedule, m.Instance.Describe().DefaultPeriod)
		}
	default:
		m.Problems = append(m.Problems, fmt.Errorf("Its scheduling strategy is %q, which is neither TIMER_DRIVEN nor CRON_DRIVEN", p.Strategy))
	}
	// In NiFi a scheduled run takes one FlowFile, and people use that as a rate limit.
	m.Batches = m.Period == 0 && m.Cron == nil || p.RunMillis > 0
	m.Tasks, m.AutoTerminated = max(1, p.Tasks), p.AutoTerminated
	m.Penalty, m.Yield = period("penalty duration", p.Penalty, "30 sec"), period("yield duration", p.Yield, "1 sec")
	m.Retried, m.Retries, m.RetryYields = p.Retried, 10, p.Backoff == "YIELD_PROCESSOR"
	if m.MaxRetryDelay = period("longest back-off", p.MaxBackoff, "10 mins"); p.RetryCount != nil {
		m.Retries = *p.RetryCount
	}
	if !m.RetryYields && p.Backoff != "" && p.Backoff != "PENALIZE_FLOWFILE" {
		m.Problems = append(m.Problems, fmt.Errorf("Its back-off mechanism is %q, which is neither PENALIZE_FLOWFILE nor YIELD_PROCESSOR", p.Backoff))
	}
	c.fingerprints[m] += fmt.Sprintf("%q", schedule)
}

// weekdaysOf goes by the release that wrote a schedule, so that it fires on the days that it did there.
func weekdaysOf(b *Bundle) cron.Weekdays {
	if b != nil && strings.HasPrefix(b.Version, "2.") {
		return cron.MondayIs1
	}
	return cron.SundayIs1
}

func sign(m *Component, fingerprint string) [32]byte {
	h := sha256.New()
	settings := m.Settings
	settings.Cron = nil // a pointer, whose text is in the fingerprint
	fmt.Fprintf(h, "%q %q %q %v %v %q", fingerprint, m.Name, m.Groups, m.BulletinLevel, settings, m.Problems)
	for _, service := range m.Services {
		fmt.Fprintf(h, "%q %x", service.ID, service.Signature)
	}
	for _, links := range [][]*Link{m.Inputs, m.Outputs} {
		for _, l := range links {
			fmt.Fprintf(h, "%q %q %q %q %q %v", l.ID, l.From.ID, l.To.ID, l.Relationships, l.Prioritizers, l.Cyclic)
		}
	}
	return [32]byte(h.Sum(nil))
}
