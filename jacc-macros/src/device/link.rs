//! Gathers into one module what the kernels reach: from this crate, and from libraries with bitcode.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};

use super::llvm::{Linkage, Module, Session, Value};
use super::replay::Invocation;
use super::{math, panics};

const DESCRIBE: [&str; 2] = ["jacc_kernels::entry::describe", "jacc_kernels::team::describe"];

/// Functions of these crates need an operating system or a heap, or stand for the pass's own work.
const HOST_ONLY: [&str; 6] =
    ["std::", "alloc::", "core::fmt::", "__rustc::", "jacc_rt::", "jacc_kernels::marker::"];

pub struct Linker<'a> {
    pub session: &'a Session,
    pub module: Module,
    /// What the crate is compiled for.
    pub triple: String,
    /// The bitcode of this crate's codegen units.
    units: Vec<Vec<u8>>,
    /// The unit that defines each symbol.
    definitions: HashMap<String, usize>,
    libraries: LazyCell<Vec<PathBuf>, Box<dyn FnOnce() -> Vec<PathBuf> + 'a>>,
    /// The symbols that have been looked for in libraries.
    sought: HashSet<String>,
    /// The statics that can change. They stay declarations, or LLVM would take them for constants.
    pub mutable: HashSet<String>,
    /// What each function called before any inlining, by their paths.
    pub calls: HashMap<String, BTreeSet<String>>,
}

impl<'a> Linker<'a> {
    /// Links each kernel's description. Gives `None` if memory is not laid out as on a GPU.
    pub fn new(
        session: &'a Session,
        invocation: &'a Invocation,
        units: Vec<Vec<u8>>,
    ) -> Result<Option<Self>, String> {
        let mut linker = Linker {
            session,
            module: session.parse("")?,
            triple: String::new(),
            units: Vec::new(),
            definitions: HashMap::new(),
            libraries: LazyCell::new(Box::new(|| invocation.libraries())),
            sought: HashSet::new(),
            mutable: HashSet::new(),
            calls: HashMap::new(),
        };
        let mut descriptions = 0;
        for (number, bitcode) in units.iter().enumerate() {
            let unit = session.read(bitcode)?;
            if !unit.has_gpu_layout() {
                return Ok(None);
            }
            linker.triple = unit.triple();
            linker.offer(unit);
            let descriptions_before = descriptions;
            for symbol in unit.symbols().into_iter().filter(|symbol| !symbol.is_declaration()) {
                let name = symbol.name();
                if name.contains("describe")
                    && DESCRIBE.iter().any(|path| symbol.path().starts_with(path))
                {
                    descriptions += 1;
                    symbol.rename(&format!("jacc.description.{descriptions}"));
                    symbol.set_linkage(Linkage::External);
                } else if !symbol.is_local() {
                    linker.definitions.insert(name, number);
                }
            }
            if descriptions > descriptions_before {
                linker.module.absorb(unit)?
            } else {
                unit.dispose()
            }
        }
        linker.units = units;
        Ok(Some(linker))
    }

    /// Readies a module so that linking takes only what is needed of it.
    fn offer(&self, module: Module) {
        self.session.retarget(module);
        module
            .globals()
            .into_iter()
            .filter(|global| global.name().starts_with("llvm."))
            .for_each(Value::delete);
        for symbol in module.symbols().into_iter().filter(|symbol| !symbol.is_declaration()) {
            if math::expose(symbol) || !symbol.is_local() {
                symbol.set_linkage(Linkage::OnDemand);
            }
        }
    }

    fn missing(&self) -> Vec<Value> {
        let is_missing = |symbol: &Value| {
            symbol.is_declaration()
                && !symbol.users().is_empty()
                && !self.mutable.contains(&symbol.name())
                && !panics::is_panic(*symbol)
        };
        self.module.symbols().into_iter().filter(is_missing).collect()
    }

    /// Links what this crate defines, and readies all that is new for the GPU.
    pub fn link_crate(&mut self) -> Result<(), String> {
        loop {
            self.detach_from_host();
            let units = self
                .missing()
                .into_iter()
                .filter_map(|symbol| self.definitions.get(&symbol.name()).copied());
            let units: BTreeSet<usize> = units.collect();
            if units.is_empty() {
                return self.prepare_for_inlining();
            }
            for unit in units {
                self.link_bitcode(&self.units[unit])?;
            }
        }
    }

    /// Sends calls of math functions to their bodies, and links those.
    pub fn link_math(&mut self) -> Result<(), String> {
        math::redirect(self.module);
        self.link_crate()?;
        math::redirect(self.module);
        self.module.absorb(self.session.parse(math::SSE)?)
    }

    /// Links what the libraries define. Returns whether they had anything.
    pub fn link_libraries(&mut self) -> Result<bool, String> {
        let mut linked = false;
        loop {
            let mut wanted = self.missing();
            wanted.retain(|symbol| {
                !symbol.name().starts_with("llvm.") && !symbol.name().starts_with("jacc.")
            });
            wanted.retain(|symbol| !math::is_provided(*symbol) && !is_host_only(&symbol.path()));
            let Some(symbol) = wanted.into_iter().find(|symbol| self.sought.insert(symbol.name()))
            else {
                return Ok(linked);
            };
            if let Some(bitcode) = self.find_in_libraries(symbol) {
                self.link_bitcode(&bitcode)?;
                self.link_crate()?;
                linked = true;
            }
        }
    }

    fn link_bitcode(&self, bitcode: &[u8]) -> Result<(), String> {
        let module = self.session.read(bitcode)?;
        self.offer(module);
        self.module.absorb(module)
    }

    fn find_in_libraries(&self, symbol: Value) -> Option<Vec<u8>> {
        let (name, path) = (symbol.name(), symbol.path());
        // A Rust symbol's path names its crate somewhere, unless it is a method of a primitive.
        let crates: Vec<_> = path
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .chain(["core", "compiler_builtins"])
            .collect();
        let mut candidates = self.libraries.iter().filter(|library| {
            let file = library.file_name().unwrap_or_default().to_string_lossy();
            file.strip_prefix("lib")
                .and_then(|file| file.split(['-', '.']).next())
                .is_some_and(|own| crates.contains(&own))
        });
        candidates.find_map(|library| {
            let contents = std::fs::read(library).ok()?;
            let archive = ArchiveFile::parse(&*contents).ok()?;
            let entry =
                archive.symbols().ok()??.flatten().find(|entry| entry.name() == name.as_bytes())?;
            let member = archive.member(entry.offset()).ok()?.data(&*contents).ok()?;
            if member.starts_with(b"BC") {
                return Some(member.to_vec());
            }
            Some(
                object::File::parse(member).ok()?.section_by_name(".llvmbc")?.data().ok()?.to_vec(),
            )
        })
    }

    /// Drops the bodies of panics, and the values of statics that can change.
    fn detach_from_host(&mut self) {
        for alias in self.module.aliases() {
            alias.replace_with(alias.aliasee());
        }
        for global in self
            .module
            .globals()
            .into_iter()
            .filter(|global| !global.is_declaration() && global.contents().is_none())
        {
            global.forget_initializer();
            self.mutable.insert(global.name());
        }
        for function in
            self.module.functions().into_iter().filter(|&function| panics::is_panic(function))
        {
            let mut declaration = function;
            if !function.is_declaration() {
                let name = function.name();
                function.rename("");
                declaration = self.module.declare(&name, function.value_type());
                function.replace_with(declaration);
                function.delete();
            }
            // Merged calls would lose their messages and locations.
            for attribute in ["noreturn", "nomerge", "cold"] {
                self.module.add_attribute(declaration, attribute);
            }
        }
    }

    fn prepare_for_inlining(&mut self) -> Result<(), String> {
        self.module.strip_debug_info();
        // A GPU does not unwind.
        self.session.run(self.module, "globaldce,function(lower-invoke,simplifycfg)")?;
        self.module.globals().into_iter().for_each(Value::clear_section);
        for function in self.module.functions() {
            for attribute in
                ["target-cpu", "target-features", "tune-cpu", "probe-stack", "frame-pointer"]
            {
                function.remove_attribute(attribute);
            }
            if function.is_declaration() {
                continue;
            }
            function.clear_section();
            function.remove_personality();
            for attribute in ["optnone", "noinline", "minsize", "optsize", "cold"] {
                function.remove_attribute(attribute);
            }
            self.module.add_attribute(function, "alwaysinline");
            let callees = self.calls.entry(function.path()).or_default();
            for (call, callee) in
                function.instructions().into_iter().filter_map(|call| Some((call, call.callee()?)))
            {
                call.remove_call_attribute("noinline");
                callees.insert(callee.path());
            }
        }
        Ok(())
    }
}

fn is_host_only(path: &str) -> bool {
    HOST_ONLY.iter().any(|prefix| path.trim_start_matches(['<', '&']).starts_with(prefix))
}
