//! The `-XX` options as tools see them, in the forms that HotSpot prints and scripts parse.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct VmFlag {
    pub name: &'static str,
    /// HotSpot's name for the type, such as `bool`, `size_t` or `ccstrlist`.
    pub type_name: &'static str,
    /// Such as `product`, `manageable` or `C2 diagnostic`.
    pub category: &'static str,
    pub value: VmFlagValue,
    pub origin: FlagOrigin,
}

#[derive(Clone, Debug, PartialEq)]
pub enum VmFlagValue {
    Switch(bool),
    /// Wide enough for the signed and the unsigned types.
    Number(i128),
    Fraction(f64),
    /// An option that accumulates has a line for each time that it is given.
    Text(String),
}

/// Who chose a value, as the management interface numbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagOrigin {
    Default = 1,
    CommandLine = 2,
    Management = 3,
    Environment = 4,
    ConfigFile = 5,
    Ergonomic = 6,
    Attach = 7,
}

impl FlagOrigin {
    fn label(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::CommandLine => "command line",
            Self::Management => "management",
            Self::Environment => "environment",
            Self::ConfigFile => "config file",
            Self::Ergonomic => "ergonomic",
            Self::Attach => "attach",
        }
    }
}

impl fmt::Display for VmFlagValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Switch(is_on) => write!(f, "{is_on}"),
            Self::Number(number) => write!(f, "{number}"),
            Self::Fraction(fraction) => write!(f, "{fraction:.6}"),
            Self::Text(text) => f.write_str(text),
        }
    }
}

/// As on a command line.
impl fmt::Display for VmFlag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name;
        match &self.value {
            VmFlagValue::Switch(is_on) => write!(f, "-XX:{}{name}", if *is_on { '+' } else { '-' }),
            value => write!(f, "-XX:{name}={}", value.to_string().replace('\n', &format!(" -XX:{name}="))),
        }
    }
}

impl VmFlag {
    /// Whether it can be changed while the program runs.
    pub fn is_writable(&self) -> bool {
        self.category == "manageable"
    }

    /// The answer to `-XX:+PrintFlagsFinal`.
    pub fn table<'a>(flags: impl IntoIterator<Item = &'a Self>) -> String {
        let mut table = String::from("[Global flags]\n");
        for Self { name, type_name, category, value, origin } in flags {
            let value = value.to_string();
            let mut lines: Vec<_> = value.split('\n').collect();
            let last = format!("{:<30}", lines.pop().unwrap_or_default());
            lines.push(&last);
            let value = lines.join(&format!("\n{:9} {name:<39} += ", ""));
            let category = format!("{{{category}}}");
            table += &format!("{type_name:>9} {name:<39}  = {value} {category:>20} {{{}}}\n", origin.label());
        }
        table
    }

    /// The answer to `-XX:+PrintCommandLineFlags`: those that somebody has set.
    pub fn command_line<'a>(flags: impl IntoIterator<Item = &'a Self>) -> String {
        let set = flags.into_iter().filter(|flag| flag.origin != FlagOrigin::Default);
        set.map(|flag| format!("{flag} ")).collect::<String>() + "\n"
    }
}

/// Lists the options, in order of name, when a tool asks, which few runs do.
#[derive(Clone)]
pub struct FlagSource(Arc<dyn Fn() -> Vec<VmFlag> + Send + Sync>);

impl FlagSource {
    pub fn new<T: Send + Sync + 'static>(options: T, list: fn(&T) -> Vec<VmFlag>) -> Self {
        Self(Arc::new(move || list(&options)))
    }

    pub fn list(&self) -> Vec<VmFlag> {
        self.0()
    }
}

impl fmt::Debug for FlagSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.list()).finish()
    }
}
