//! Writes numbers in decimal.

use num_bigint::BigUint;

use super::float::Float;

/// [`NumberStyle::Compact`] has no exponent from this power of ten up to its number of digits.
const LEAST_PLAIN_POWER: i64 = -4;
/// That number of digits, when none is asked for.
const DEFAULT_PLAIN_DIGITS: i64 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberStyle {
    /// `%f`, with digits counted after the point.
    Plain,
    /// `%e`, with digits counted after the point.
    Scientific,
    /// `%g`: plain unless the number is large or small, with all digits counted.
    Compact,
}

/// The size of a number: `0.digits * 10^point`, without zeros at either end of the digits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Decimal {
    digits: Vec<u8>,
    point: i64,
}

impl Decimal {
    pub fn exact(value: &Float) -> Decimal {
        match value {
            Float::Finite { mantissa, exponent } => Decimal::of(mantissa.magnitude(), *exponent),
            _ => Decimal::default(),
        }
    }

    /// Cuts the digits at the first place where they stay within half a unit of the value's last bit.
    pub fn shortest(value: &Float, precision: u32) -> Decimal {
        let Float::Finite { mantissa, exponent } = value else {
            return Decimal::default();
        };
        let spare_bits = precision.saturating_sub(value.significant_bits());
        let halves = mantissa.magnitude() << (spare_bits + 1);
        let half = exponent - i64::from(spare_bits) - 1;
        let (low, high) = (
            Decimal::of(&(&halves - 1u8), half),
            Decimal::of(&(&halves + 1u8), half),
        );
        // A tie reads back as the even neighbour, so an even value owns its bounds.
        let owns_bounds = spare_bits > 0;
        let exact = Decimal::exact(value);
        let cut = (1..=exact.len()).find_map(|kept| {
            let [below, digit, above] = [&low, &exact, &high].map(|it| it.digit(kept - 1));
            let may_drop = below != digit || (owns_bounds && low.len() == kept);
            let lands_on_bound = above <= digit + 1 && high.len() <= kept;
            let may_raise = above != digit && (owns_bounds || !lands_on_bound);
            (may_drop || may_raise)
                .then(|| (kept, may_raise && (!may_drop || exact.rounds_up(kept))))
        });
        match cut {
            Some((kept, up)) => exact.cut(kept, up),
            None => exact,
        }
    }

    pub fn write(&self, style: NumberStyle) -> String {
        match style {
            NumberStyle::Plain => self.plain(self.len() - self.point),
            NumberStyle::Scientific => self.scientific(self.len() - 1),
            NumberStyle::Compact => self.compact(DEFAULT_PLAIN_DIGITS),
        }
    }

    pub fn write_rounded(self, style: NumberStyle, digits: i64) -> String {
        let point = self.point;
        match style {
            NumberStyle::Plain => self.rounded(point + digits).plain(digits),
            NumberStyle::Scientific => self.rounded(1 + digits).scientific(digits),
            NumberStyle::Compact => self.rounded(digits.max(1)).compact(digits.max(1)),
        }
    }

    fn of(mantissa: &BigUint, exponent: i64) -> Decimal {
        let whole = match exponent {
            0.. => mantissa << exponent,
            _ => mantissa * BigUint::from(5u8).pow(exponent.unsigned_abs() as u32),
        };
        let digits = whole.to_radix_be(10);
        Decimal {
            point: digits.len() as i64 + exponent.min(0),
            digits,
        }
        .trimmed()
    }

    fn len(&self) -> i64 {
        self.digits.len() as i64
    }

    fn digit(&self, place: i64) -> u8 {
        usize::try_from(place)
            .ok()
            .and_then(|place| self.digits.get(place))
            .copied()
            .unwrap_or(0)
    }

    fn trimmed(mut self) -> Decimal {
        while self.digits.pop_if(|digit| *digit == 0).is_some() {}
        if self.digits.is_empty() {
            Decimal::default()
        } else {
            self
        }
    }

    /// A tie goes to the even digit.
    fn rounds_up(&self, kept: i64) -> bool {
        let is_tie = self.digit(kept) == 5 && self.len() == kept + 1;
        if is_tie {
            self.digit(kept - 1) % 2 == 1
        } else {
            self.digit(kept) >= 5
        }
    }

    fn rounded(self, kept: i64) -> Decimal {
        let up = self.rounds_up(kept);
        self.cut(kept, up)
    }

    fn cut(mut self, kept: i64, up: bool) -> Decimal {
        let raises = up && kept < self.len();
        self.digits.truncate(kept.max(0) as usize);
        if raises {
            while self.digits.pop_if(|digit| *digit == 9).is_some() {}
            match self.digits.last_mut() {
                Some(last) => *last += 1,
                None => {
                    return Decimal {
                        digits: vec![1],
                        point: self.point + 1,
                    };
                }
            }
        }
        self.trimmed()
    }

    /// The digits before `point`, or a zero, and then `decimals` more.
    fn around(&self, point: i64, decimals: i64) -> String {
        let character = |place| char::from(b'0' + self.digit(place));
        let mut text: String = ((point - 1).min(0)..point).map(character).collect();
        if decimals > 0 {
            text.push('.');
            text.extend((point..point + decimals).map(character));
        }
        text
    }

    fn plain(&self, decimals: i64) -> String {
        self.around(self.point, decimals)
    }

    fn power(&self) -> i64 {
        if self.digits.is_empty() {
            0
        } else {
            self.point - 1
        }
    }

    fn scientific(&self, decimals: i64) -> String {
        format!("{}e{:+03}", self.around(1, decimals), self.power())
    }

    fn compact(&self, plain_digits: i64) -> String {
        let is_plain = (LEAST_PLAIN_POWER..plain_digits).contains(&self.power());
        self.write(if is_plain {
            NumberStyle::Plain
        } else {
            NumberStyle::Scientific
        })
    }
}
