"""The host's environment variables. An option that the host states beats them."""

import pytest

import agentcore

TOLD = {"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": 'echo "[$CLAUDE_CONFIG_DIR]"'}]}]}}


@pytest.fixture
def load(project, monkeypatch):
    """Returns a function that opens a workspace, and gives its rules, its plugins and its hooks' CLAUDE_CONFIG_DIR."""
    for folder, plugins in [("operator", "cache"), ("home/.claude", "home/.claude/plugins"), ("own", "own/plugins")]:
        settings = {"permissions": {"deny": [f"Bash({folder})"]}, "enabledPlugins": {"kit@shop": True}}
        project.write(f"{folder}/settings.json", settings)
        project.write(f"{plugins}/installed_plugins.json", {"plugins": {"kit@shop": [{"installPath": "kit"}]}})
        project.write(f"{plugins}/kit/.claude-plugin/plugin.json", {"name": "kit", "version": plugins})
    for name, folder in [
        ("HOME", "home"),
        ("CLAUDE_CONFIG_DIR", "operator"),
        ("CLAUDE_CODE_PLUGIN_CACHE_DIR", "cache"),
    ]:
        monkeypatch.setenv(name, str(project.root / folder))

    def load(**folders):
        options = {**project.options, "home": None} | {name: project.root / path for name, path in folders.items()}
        with agentcore.Workspace(**options, trust="trusted", settings=TOLD) as workspace:
            inventory, (told,) = (
                workspace.inventory(),
                workspace.session().emit("UserPromptSubmit", {"prompt": ""}).context,
            )
            return inventory.rules[0].rule, inventory.plugins[0].version, told.replace(f"{project.root}/", "")

    return load


def test_variables_move_the_configuration_if_no_option_does(load):
    assert load() == ("Bash(operator)", "cache", "[operator]")


def test_home_beats_the_variables(load):
    assert load(home="home") == ("Bash(home/.claude)", "home/.claude/plugins", "[]")


def test_config_dir_beats_the_variables(load):
    assert load(config_dir="own") == ("Bash(own)", "own/plugins", "[own]")


def test_a_project_cannot_lift_a_restriction_in_the_hosts_environment(project, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_CRON", "1")
    project.write("project/.claude/settings.json", {"env": {"CLAUDE_CODE_DISABLE_CRON": "0"}})
    with agentcore.Workspace(**project.options, trust="trusted") as workspace:
        assert workspace.session().authorize("CronList", {}).behavior == "deny"
