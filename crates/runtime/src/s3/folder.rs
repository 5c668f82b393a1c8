//! A folder as S3: each subfolder is a bucket, and each file below that an object.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek};
use std::path::{Component, Path, PathBuf};

use md5::{Digest, Md5};
use stepwell_asl::{Object, Timestamp, Value, object};
use stepwell_service::Report;

use super::{Address, listing, page_size, present};
use crate::remote::{S3, Step};

/// Larger files get a made-up `ETag`, as multipart uploads do, so that a listing does not read them all.
const MOST_HASHED_BYTES: u64 = 8 * 1024 * 1024;

fn refusal(status: u16, code: &str, message: &str) -> Report {
    S3.refusal(true, status, code, message, "null")
}

fn fault(path: &Path) -> impl Fn(io::Error) -> Report {
    move |error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::IsADirectory => refusal(404, "NoSuchKey", "The specified key does not exist."),
        _ => Report::SetUpError(format!("cannot use {}: {error}", path.display())),
    }
}

/// Names come from an execution's data, so none may lead out of the folder.
fn below(folder: &Path, name: &str) -> Step<PathBuf> {
    let plain = |part| matches!(Path::new(part).components().collect::<Vec<_>>()[..], [Component::Normal(_)]);
    if name.split('/').all(plain) {
        Ok(folder.join(name))
    } else {
        Err(Report::SetUpError(format!("the S3 name '{name}' cannot be a path inside the S3 folder")))
    }
}

fn bucket(root: &Path, address: &Address) -> Step<PathBuf> {
    let folder = Some(below(root, &address.bucket)?).filter(|folder| folder.is_dir());
    folder.ok_or_else(|| refusal(404, "NoSuchBucket", "The specified bucket does not exist"))
}

/// An object's file, and its size, `ETag` and date.
fn open(path: &Path) -> io::Result<(File, [Value; 3])> {
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    let mut start = Vec::new();
    (&file).take(if metadata.len() > MOST_HASHED_BYTES { 1024 } else { MOST_HASHED_BYTES }).read_to_end(&mut start)?;
    file.rewind()?;
    let hash = Md5::digest(&start).iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    });
    let parts = if metadata.len() > MOST_HASHED_BYTES {
        format!("-{}", metadata.len().div_ceil(MOST_HASHED_BYTES))
    } else {
        String::new()
    };
    let seconds = metadata.modified()?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default().as_secs();
    let modified = Timestamp::from_millis(seconds.cast_signed().saturating_mul(1000));
    Ok((file, [metadata.len().into(), format!("\"{hash}{parts}\"").into(), modified.to_string().into()]))
}

pub(super) fn get(root: &Path, address: &Address) -> Step<(Object, File)> {
    if let Some(name) =
        ["Range", "VersionId", "IfMatch", "IfNoneMatch"].into_iter().find(|name| address.option(name).is_some())
    {
        return Err(Report::SetUpError(format!(
            "an S3 folder does not support {name}. Use an endpoint, or mock the state"
        )));
    }
    let path = below(&bucket(root, address)?, &address.key)?;
    let (file, [size, tag, modified]) = open(&path).map_err(fault(&path))?;
    let described = present([
        ("AcceptRanges", "bytes".into()),
        ("ContentLength", size),
        ("ContentType", "binary/octet-stream".into()),
        ("ETag", tag),
        ("LastModified", modified),
        ("Metadata", object! {}),
    ]);
    Ok((described, file))
}

pub(super) fn put(root: &Path, address: &Address, body: &[u8]) -> Step<Object> {
    let path = below(&bucket(root, address)?, &address.key)?;
    let current = || open(&path).ok().map(|(_, [_, tag, _])| tag.to_text());
    let differs = |wanted: &str| current().is_none_or(|tag| tag.trim_matches('"') != wanted.trim_matches('"'));
    if (address.option("IfNoneMatch").is_some() && current().is_some())
        || address.option("IfMatch").is_some_and(differs)
    {
        let message = "At least one of the pre-conditions you specified did not hold";
        return Err(refusal(412, "PreconditionFailed", message));
    }
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, body));
    written.map_err(|error| Report::SetUpError(format!("cannot write {}: {error}", path.display())))?;
    let (_, [_, tag, _]) = open(&path).map_err(fault(&path))?;
    Ok(present([("ETag", tag)]))
}

pub(super) fn copy(root: &Path, address: &Address) -> Step<Object> {
    let source =
        percent_encoding::percent_decode_str(address.option("CopySource").unwrap_or_default()).decode_utf8_lossy();
    let path = below(root, source.trim_start_matches('/'))?;
    Ok(present([("CopyObjectResult", put(root, address, &fs::read(&path).map_err(fault(&path))?)?.into())]))
}

pub(super) fn delete(root: &Path, address: &Address) -> Step<Object> {
    let path = below(&bucket(root, address)?, &address.key)?;
    match fs::remove_file(&path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(fault(&path)(error)),
        _ => Ok(Object::default()),
    }
}

pub(super) fn list(root: &Path, address: &Address) -> Step<Object> {
    let (folder, prefix) = (bucket(root, address)?, address.option("Prefix").unwrap_or_default());
    let after = address.option("ContinuationToken").or(address.option("StartAfter")).unwrap_or_default();
    // Keys, and whether each stands for a group of objects.
    let mut names = BTreeMap::new();
    let mut folders = vec![(folder.clone(), String::new())];
    while let Some((path, start)) = folders.pop() {
        for entry in fs::read_dir(&path).map_err(fault(&path))? {
            let entry = entry.map_err(fault(&path))?;
            let key = format!("{start}{}", entry.file_name().to_string_lossy());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.extend(
                    (key.starts_with(prefix) || prefix.starts_with(&key)).then(|| (entry.path(), format!("{key}/"))),
                );
            } else if let Some(rest) = key.strip_prefix(prefix) {
                let delimiter = address.option("Delimiter").filter(|delimiter| !delimiter.is_empty());
                let group =
                    delimiter.and_then(|delimiter| Some(prefix.len() + rest.find(delimiter)? + delimiter.len()));
                names.insert(key[..group.unwrap_or(key.len())].to_owned(), group.is_some());
            }
        }
    }
    let mut remaining = names.iter().filter(|(key, _)| key.as_str() > after);
    let page: Vec<_> = remaining.by_ref().take(page_size(address)).collect();
    let entry = |(key, _): &(&String, &bool)| {
        let path = folder.join(key);
        let (_, [size, tag, modified]) = open(&path).map_err(fault(&path))?;
        Ok(
            object! { "ETag" => tag, "Key" => key.as_str(), "LastModified" => modified, "Size" => size, "StorageClass" => "STANDARD" },
        )
    };
    let contents = page.iter().filter(|(_, is_group)| !**is_group).map(entry).collect::<Step<_>>()?;
    let prefixes = page.iter().filter(|(_, is_group)| **is_group).map(|(key, _)| key.as_str()).collect();
    Ok(listing(address, contents, prefixes, remaining.next().and(page.last()).map(|(key, _)| key.as_str())))
}
