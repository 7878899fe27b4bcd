//! Named data sets that cannot be shipped: where they are found, and how they are fetched.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use wugbench_datasets::read::File;
use wugbench_datasets::unknown_name;

use crate::files::write_atomically;

/// Far above any file of the catalogue.
const MOST_BYTES: u64 = 64 << 20;
const DOWNLOAD_TIME: Duration = Duration::from_secs(300);

#[derive(Deserialize, Serialize)]
pub struct Set {
    pub name: String,
    pub summary: String,
    pub licence: String,
    pub citation: String,
    pub files: Vec<Member>,
}

#[derive(Deserialize, Serialize)]
pub struct Member {
    pub name: String,
    sha256: String,
    url: String,
}

#[derive(Deserialize)]
struct Catalogue {
    set: Vec<Set>,
}

pub static SETS: LazyLock<Vec<Set>> = LazyLock::new(|| {
    toml::from_str::<Catalogue>(include_str!("../data/sets.toml")).expect("sets.toml is valid").set
});

/// Where fetched sets are kept.
pub fn cache() -> Result<PathBuf> {
    let chosen = std::env::var_os("WUGBENCH_CACHE").map(PathBuf::from);
    chosen
        .or(dirs::cache_dir().map(|cache| cache.join("wugbench")))
        .context("there is no cache folder; set WUGBENCH_CACHE")
}

fn read_all(reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MOST_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Member {
    /// The bytes at a path or URL, if they are the right ones.
    fn obtain(&self, source: &str) -> Result<Vec<u8>> {
        let read = || {
            if !is_url(source) {
                return read_all(std::fs::File::open(source)?);
            }
            let response = ureq::get(source).config().timeout_global(Some(DOWNLOAD_TIME)).build().call()?;
            read_all(response.into_body().into_reader())
        };
        let bytes = read().with_context(|| format!("cannot get {source}"))?;
        let found = hex::encode(Sha256::digest(&bytes));
        ensure!(
            found == self.sha256,
            "{source} is damaged or another version: its SHA-256 is {found}, not {}",
            self.sha256
        );
        Ok(bytes)
    }
}

fn is_url(source: &str) -> bool {
    source.starts_with("http://") || source.starts_with("https://")
}

impl Set {
    pub fn named(name: &str) -> Result<&'static Self> {
        Ok(SETS
            .iter()
            .find(|set| set.name == name)
            .ok_or_else(|| unknown_name("data set", name, SETS.iter().map(|set| &set.name)))?)
    }

    /// The folder that holds all of the set: under `WUGBENCH_DATA`, or else in the cache.
    pub fn folder(&self) -> Option<PathBuf> {
        let roots = std::env::var_os("WUGBENCH_DATA").map(PathBuf::from).into_iter().chain(cache().ok());
        roots
            .map(|root| root.join(&self.name))
            .find(|folder| self.files.iter().all(|file| folder.join(&file.name).is_file()))
    }

    /// One file of the set, or of its archive. Nothing is downloaded.
    pub fn open(&self, wanted: &str) -> Result<File> {
        let fetch = format!("wugbench data fetch {}", self.name);
        let found = self.files.iter().find(|file| file.name == wanted || file.name.ends_with(".zip"));
        let member =
            found.ok_or_else(|| unknown_name("file", wanted, self.files.iter().map(|file| &file.name)))?;
        let folder = self
            .folder()
            .with_context(|| format!("the data set `{}` is not on this machine; run `{fetch}`", self.name))?;
        let bytes = member
            .obtain(&folder.join(&member.name).to_string_lossy())
            .with_context(|| format!("run `{fetch}` again"))?;
        let name = format!("{}:{wanted}", self.name);
        if !member.name.ends_with(".zip") {
            return Ok(File::new(&name, bytes));
        }
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
        let entry = archive
            .by_name(&format!("{}/{wanted}", self.name))
            .with_context(|| format!("`{}` has no file `{wanted}`", self.name))?;
        Ok(File::from_reader(&name, entry)?)
    }

    /// Puts the set into `cache`, and returns its folder there. A file is stored only once it is
    /// whole and checked. `from` is a mirror or folder laid out as the cache is, the set's own
    /// folder, or its only file.
    pub fn fetch(&self, from: Option<&str>, cache: &Path) -> Result<PathBuf> {
        let folder = cache.join(&self.name);
        for file in &self.files {
            let target = folder.join(&file.name);
            if file.obtain(&target.to_string_lossy()).is_ok() {
                continue;
            }
            let source = match from {
                None => file.url.clone(),
                Some(root) if is_url(root) || Path::new(root).join(&self.name).is_dir() => {
                    format!("{}/{}/{}", root.trim_end_matches('/'), self.name, file.name)
                }
                Some(path) if Path::new(path).is_file() && self.files.len() == 1 => path.to_owned(),
                Some(folder) => format!("{folder}/{}", file.name),
            };
            write_atomically(&target, &file.obtain(&source)?)?;
        }
        Ok(folder)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    /// Fetches a one-file set from a loopback server that promises three bytes and sends `body`.
    fn fetch_from_server(body: &'static str, cache: &Path) -> Result<PathBuf> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/letters.txt", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n{body}").unwrap();
        });
        // The SHA-256 of "abc", from FIPS 180-2.
        let sha256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad".to_owned();
        let [name, summary, licence, citation] = ["letters"; 4].map(str::to_owned);
        Set {
            name,
            summary,
            licence,
            citation,
            files: vec![Member { name: "letters.txt".to_owned(), sha256, url }],
        }
        .fetch(None, cache)
    }

    #[test]
    fn only_a_whole_and_right_download_is_cached() {
        let cache = tempfile::tempdir().unwrap();
        let failure = |body| format!("{:#}", fetch_from_server(body, cache.path()).unwrap_err());
        assert!(failure("ab").contains("cannot get"));
        assert!(failure("abd").contains("SHA-256"));
        assert_eq!(cache.path().read_dir().unwrap().count(), 0);

        let file = fetch_from_server("abc", cache.path()).unwrap().join("letters.txt");
        assert_eq!(std::fs::read(&file).unwrap(), b"abc");
        assert!(fetch_from_server("bad", cache.path()).is_ok(), "a cached file needs no download");
        std::fs::write(&file, "damaged").unwrap();
        fetch_from_server("abc", cache.path()).unwrap();
        assert_eq!(std::fs::read(&file).unwrap(), b"abc");
    }
}
