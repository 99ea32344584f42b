//! Finds Bitwuzla, or builds it from the sources that the `bitwuzla-sys` crate ships, and lists the
//! target files to embed.

use std::error::Error;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const BITWUZLA_VERSION: &str = "0.8.0";

fn main() {
    if let Err(error) = embed_targets().and_then(|()| link_bitwuzla()) {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

fn out_dir() -> Outcome<PathBuf> {
    Ok(env::var("OUT_DIR")?.into())
}

/// Writes `targets.rs`: an array of (name, YAML text), so that adding a chip takes no Rust.
fn embed_targets() -> Outcome {
    println!("cargo:rerun-if-changed=targets");
    let folder = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("targets");
    let mut table = String::from("[\n");
    for path in files_under(&folder, "yaml")? {
        let name = path.strip_prefix(&folder)?.with_extension("");
        let name = name.to_string_lossy().replace('\\', "/");
        writeln!(table, "    ({name:?}, include_str!({path:?})),")?;
    }
    Ok(fs::write(out_dir()?.join("targets.rs"), table + "]\n")?)
}

fn link_bitwuzla() -> Outcome {
    println!("cargo:rerun-if-env-changed=BITWUZLA_LIB_DIR");
    let given = env::var_os("BITWUZLA_LIB_DIR").map(PathBuf::from);
    let folder = match given.filter(|folder| holds_bitwuzla(folder)) {
        Some(folder) => folder,
        None if installed() => return Ok(()),
        None => compile_bitwuzla()?,
    };
    println!("cargo:rustc-link-search=native={}", folder.display());
    let cpp_runtime = match env::var("CARGO_CFG_TARGET_VENDOR")?.as_str() {
        "apple" => "c++",
        _ => "stdc++",
    };
    for library in ["bitwuzla", "cadical", "gmp", cpp_runtime] {
        println!("cargo:rustc-link-lib={library}");
    }
    Ok(())
}

fn holds_bitwuzla(folder: &Path) -> bool {
    ["a", "so", "dylib"].iter().any(|kind| folder.join("libbitwuzla").with_extension(kind).exists())
}

fn installed() -> bool {
    pkg_config::Config::new().range_version(BITWUZLA_VERSION.."0.9").probe("bitwuzla").is_ok()
}

fn compile_bitwuzla() -> Outcome<PathBuf> {
    let out = out_dir()?;
    require_headers(&out)?;
    let root = crate_folder("bitwuzla-sys")?.join("bitwuzla");
    let sources = root.join("src");
    fs::write(out.join("config.h"), fill_in(&fs::read_to_string(sources.join("config.h.in"))?))?;
    let files = files_under(&sources, "cpp")?.into_iter().filter(|file| {
        !file.starts_with(sources.join("main")) && !file.starts_with(sources.join("api/python"))
    });
    compiler()
        .includes([&out, &sources, &sources.join("lib"), &root.join("include")])
        .files(files)
        .try_compile("bitwuzla")?;
    Ok(out)
}

fn compiler() -> cc::Build {
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").opt_level(2).debug(false).define("NDEBUG", None);
    build.warnings(false).cargo_warnings(false).cargo_metadata(false);
    build
}

/// Fills the `@field@` holes of Bitwuzla's `config.h.in`.
fn fill_in(template: &str) -> String {
    let is_field =
        |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_');
    template
        .split('@')
        .map(|piece| match piece {
            "version" => BITWUZLA_VERSION,
            _ if piece.starts_with("is_") => "false",
            _ if is_field(piece) => "",
            _ => piece,
        })
        .collect()
}

fn require_headers(scratch: &Path) -> Outcome {
    for header in ["gmpxx.h", "cadical.hpp", "symfpu/core/add.h"] {
        let probe = scratch.join("probe.cpp");
        fs::write(&probe, format!("#include <{header}>\n"))?;
        if compiler().file(&probe).try_expand().is_err() {
            return Err(format!(
                "the solver needs a C++ compiler and <{header}>. On Debian or Ubuntu, run: \
                 apt-get install g++ libgmp-dev libcadical-dev libsymfpu-dev. \
                 Or set BITWUZLA_LIB_DIR to a folder that holds Bitwuzla {BITWUZLA_VERSION}."
            )
            .into());
        }
    }
    Ok(())
}

fn crate_folder(name: &str) -> Outcome<PathBuf> {
    let metadata = cargo_metadata::MetadataCommand::new()
        .other_options(["--filter-platform".into(), env::var("TARGET")?])
        .exec()?;
    let package = metadata.packages.iter().find(|package| package.name.as_str() == name);
    let folder = package.and_then(|package| package.manifest_path.parent());
    Ok(folder.ok_or_else(|| format!("cargo does not list the crate {name}"))?.into())
}

fn files_under(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_under(&path, extension)?);
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
