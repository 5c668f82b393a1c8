//! Guesses what a misspelt name was meant to be.

/// Longer names are not typed by hand, and comparing them takes quadratic time.
const MAX_BYTES: usize = 400;

/// The candidate closest to `word`, if one is close enough to be a likely slip.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > MAX_BYTES {
        return None;
    }
    let word = word.to_lowercase();
    let tolerance = word.chars().count().div_ceil(3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// Asks whether the candidate [`nearest`] to `word` was meant.
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(word, candidates).map(question)
}

/// [`did_you_mean`] as the last clause of a sentence, or nothing.
pub fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    did_you_mean(word, candidates).map(|question| format!("; {question}")).unwrap_or_default()
}

pub(crate) fn question(name: &str) -> String {
    format!("did you mean `{name}`?")
}
