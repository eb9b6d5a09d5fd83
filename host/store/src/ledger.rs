//! The recent usage of every process that shares the store, and which of it the database may lack.

use std::{
    collections::{BTreeSet, HashMap},
    iter,
    ops::RangeInclusive,
    sync::Arc,
};

use foldhash::fast::RandomState;
use jiff::{ToSpan, civil::Date};

use crate::{
    Charge, Period,
    claim::{Account, Load, Measure},
    usage::{Row, RowId, Totals},
};

/// Longer than any budget's period. Older usage is only in the database.
pub(crate) const KEPT_DAYS: i32 = 35;
/// Callers choose the names of models, so a process gives a key only so many rows a day, under names of this length.
const MAX_MODELS: usize = 256;
const MAX_MODEL_BYTES: usize = 256;
const OTHER_MODELS: &str = "(other)";

pub(crate) struct Ledger {
    /// This process.
    pub writer: Arc<str>,
    rows: HashMap<RowId, Totals, RandomState>,
    spent: HashMap<Account, Spent, RandomState>,
    unwritten: BTreeSet<RowId>,
    /// All that this process has used.
    pub own: Totals,
    first_day: Date,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Spent {
    pub total: Load,
    /// The part that this process has spent since it lost touch with the others.
    pub alone: Load,
    own_rows: usize,
}

pub(crate) fn first_kept_day(today: Date) -> Date {
    today.saturating_sub(KEPT_DAYS.days())
}

impl Ledger {
    pub fn new(writer: Arc<str>) -> Self {
        Self {
            writer,
            rows: HashMap::default(),
            spent: HashMap::default(),
            unwritten: BTreeSet::new(),
            own: Totals::default(),
            first_day: Date::MIN,
        }
    }

    pub fn spent(&self, account: Option<&Account>) -> Spent {
        account.and_then(|account| self.spent.get(account)).copied().unwrap_or_default()
    }

    pub fn record(&mut self, day: Date, key: &Arc<str>, charge: &Charge<'_>, is_alone: bool) {
        let model = &charge.model[..charge.model.floor_char_boundary(MAX_MODEL_BYTES)];
        let mut id = RowId { day, key: key.clone(), model: model.into(), writer: self.writer.clone() };
        let known = self.rows.get(&id).copied().unwrap_or_else(|| {
            let own_rows = &mut self.spent.entry(Account::new(key, Period::Day, day)).or_default().own_rows;
            *own_rows += 1;
            if *own_rows > MAX_MODELS {
                id.model = OTHER_MODELS.into();
            }
            self.rows.get(&id).copied().unwrap_or_default()
        });
        let charged = Totals::of(charge);
        self.own = self.own.plus(charged);
        if !self.unwritten.contains(&id) {
            self.unwritten.insert(id.clone());
        }
        self.replace(id, known, known.plus(charged), is_alone);
    }

    /// Takes in a row from the database.
    pub fn merge(&mut self, (id, totals): Row) {
        let known = self.rows.get(&id).copied().unwrap_or_default();
        if totals.requests > known.requests && id.day >= self.first_day {
            self.replace(id, known, totals, false);
        }
    }

    fn replace(&mut self, id: RowId, old: Totals, new: Totals, is_alone: bool) {
        let add = |load: &mut Load| {
            load[Measure::BudgetNanos] = load[Measure::BudgetNanos].saturating_add(new.nanos - old.nanos);
            load[Measure::BudgetTokens] = load[Measure::BudgetTokens].saturating_add(new.tokens() - old.tokens());
        };
        for period in [Period::Day, Period::Month] {
            let spent = self.spent.entry(Account::new(&id.key, period, id.day)).or_default();
            add(&mut spent.total);
            if is_alone {
                add(&mut spent.alone);
            }
        }
        self.rows.insert(id, new);
    }

    pub fn rows(&self, days: &RangeInclusive<Date>) -> Vec<Row> {
        self.rows.iter().filter(|(id, _)| days.contains(&id.day)).map(|(id, totals)| (id.clone(), *totals)).collect()
    }

    pub fn is_written(&self) -> bool {
        self.unwritten.is_empty()
    }

    /// Rows to write. If that fails, they must be [put back](Self::put_back).
    pub fn take_unwritten(&mut self, most: usize) -> Vec<Row> {
        let ids = iter::from_fn(|| self.unwritten.pop_first()).take(most);
        ids.filter_map(|id| self.rows.get(&id).map(|totals| (id, *totals))).collect()
    }

    pub fn put_back(&mut self, rows: Vec<Row>) {
        self.unwritten.extend(rows.into_iter().map(|(id, _)| id));
    }

    /// Has every row written again, with those of other processes, which may have ended.
    pub fn rewrite(&mut self) {
        self.unwritten.extend(self.rows.keys().cloned());
    }

    /// What was spent alone is now known to all.
    pub fn rejoin(&mut self) {
        self.spent.values_mut().for_each(|spent| spent.alone = Load::default());
    }

    pub fn forget_old_days(&mut self, today: Date) {
        let first_day = first_kept_day(today);
        if first_day != self.first_day {
            self.first_day = first_day;
            self.rows.retain(|id, _| id.day >= first_day || self.unwritten.contains(id));
            self.spent.retain(|account, _| account.start >= first_day);
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;
    use crate::usage::summarise;

    const DOLLAR: Charge<'static> =
        Charge { model: "m", input_tokens: 0, cached_tokens: 0, output_tokens: 0, usd: 1.0 };

    fn dollars(ledger: &Ledger, period: Period, day: Date) -> i64 {
        ledger.spent(Some(&Account::new(&"k".into(), period, day))).total[Measure::BudgetNanos] / 1_000_000_000
    }

    #[test]
    fn a_budget_begins_afresh_with_its_period_and_old_days_are_kept_until_they_are_written() {
        let mut ledger = Ledger::new("a".into());
        for day in [date(2027, 1, 30), date(2027, 1, 31), date(2027, 2, 1)] {
            ledger.record(day, &"k".into(), &DOLLAR, false);
        }
        assert_eq!(dollars(&ledger, Period::Day, date(2027, 1, 31)), 1);
        assert_eq!(dollars(&ledger, Period::Month, date(2027, 1, 31)), 2);
        assert_eq!(dollars(&ledger, Period::Month, date(2027, 2, 28)), 1);

        ledger.forget_old_days(date(2027, 6, 1));
        assert_eq!(ledger.take_unwritten(10).len(), 3);
        ledger.forget_old_days(date(2027, 6, 2));
        assert!(ledger.rows.is_empty() && ledger.spent.is_empty());
    }

    #[test]
    fn rows_that_arrive_late_twice_or_out_of_order_give_the_same_sum() {
        let mut random = fastrand::Rng::with_seed(23);
        let day = date(2027, 1, 4);
        for _ in 0..100 {
            let mut writers = ["a", "b", "c"].map(|name| Ledger::new(name.into()));
            let mut sent = Vec::new();
            let calls = random.i64(1..40);
            for _ in 0..calls {
                let writer = &mut writers[random.usize(..3)];
                writer.record(day, &"k".into(), &DOLLAR, false);
                sent.extend(iter::repeat_n(writer.take_unwritten(10), random.usize(1..4)).flatten());
            }
            random.shuffle(&mut sent);
            sent.iter().for_each(|row| writers[0].merge(row.clone()));
            assert_eq!(dollars(&writers[0], Period::Month, day), calls);
            assert_eq!(summarise(sent)[0].usd, calls as f64);
        }
    }
}
