"""The words by which a short text shows itself to be an error, a challenge or a wall, whatever else it says."""

import re

LONGEST_ERROR_TEXT = 1500  # characters
_ERROR_WORDS = re.compile(
    r"\b(?:errors?|fail(?:ed|ure)|exception|traceback|fatal|sqlstate|unavailable|maintenance|timed out|went wrong"
    r"|try again|unable to|(?:could not|couldn.t|cannot|can.t) (?:connect|load|open)|too many (?:requests|connections)"
    r"|just a moment|checking your browser|captcha|(?:you are|you.re) (?:a )?(?:human|not a robot)|access denied"
    r"|session (?:has )?expired|enable javascript"
    r"|ошибк\w*|сбой|не удалось|недоступ\w*|техническ\w+ работ\w*"
    r"|(?:повторите|попробуйте) (?:попытку|позже)|не робот)\b"
    r"|错误|錯誤|失败|失敗|异常|繁忙|维护|重试|稍后|无法(?:连接|访问)|人机验证|安全验证",
    re.IGNORECASE,
)


def error_words(text: str) -> set[str]:
    return {word.lower() for word in _ERROR_WORDS.findall(text)} if len(text) <= LONGEST_ERROR_TEXT else set()
